#include "runtime/kernels/weight_cache.h"

#include "base/mapping.h"

namespace ingot {

WeightCache::Shared WeightCache::find_or_make(const Tensor& source, const std::string& form,
                                              const std::function<Shared()>& make) {
  const std::scoped_lock lock(mutex_);
  const std::pair<const void*, std::string> key(source.data(), to_string(source) + form);
  if (const auto found = entries_.find(key); found != entries_.end()) {
    if (Shared live = found->second.lock()) return live;
  }
  // The entry keeps its source alive, so that no other tensor can take the address in its key.
  const auto entry = std::make_shared<std::pair<Tensor, Shared>>(source, make());
  if (source.size() > 0) release_mapped_pages({source.data(), source.byte_size()});
  Shared result(entry, entry->second.get());
  entries_[key] = result;
  if (entries_.size() > sweep_at_) {
    std::erase_if(entries_, [](const auto& item) { return item.second.expired(); });
    sweep_at_ = 2 * entries_.size();
  }
  return result;
}

}  // namespace ingot
