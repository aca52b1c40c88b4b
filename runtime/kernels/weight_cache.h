// One packed copy of each weight, shared by all plans and sessions of a model.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <typeinfo>

#include "runtime/kernels/spent_weights.h"

namespace ingot {

/// For the form of an entry that depends on another constant too, which may be absent.
inline const void* identity_of(const Tensor* constant) {
  return constant != nullptr ? constant->data() : nullptr;
}

/// Safe to use from several threads. An entry lives as long as some kernel holds it.
class WeightCache {
 public:
  /// The result of `make`, which is called only if no live entry was made from the same constant
  /// in the same `form`. The form must tell apart everything else that the result depends on.
  template <class Make, class T = std::invoke_result_t<Make>>
  std::shared_ptr<const T> get(const Tensor& source, const std::string& form, const Make& make) {
    return std::static_pointer_cast<const T>(find_or_make(
        source, typeid(T).name() + form, [&] { return std::make_shared<const T>(make()); }));
  }

  /// The same for a `make` that may give nothing, which makes this null.
  template <class Make, class T = typename std::invoke_result_t<Make>::value_type>
  std::shared_ptr<const T> get_if_made(const Tensor& source, const std::string& form,
                                       const Make& make) {
    const auto made = get(source, form, make);
    return *made ? std::shared_ptr<const T>(made, &**made) : nullptr;
  }

  SpentWeights& spent() { return spent_; }

 private:
  using Shared = std::shared_ptr<const void>;

  Shared find_or_make(const Tensor& source, const std::string& form,
                      const std::function<Shared()>& make);

  std::recursive_mutex mutex_;
  std::map<std::pair<const void*, std::string>, std::weak_ptr<const void>> entries_;
  std::size_t sweep_at_ = 0;
  SpentWeights spent_;
};

}  // namespace ingot
