// C++17 classes over ingot/runtime.h, whose comments apply here too. A failure throws Error.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime.h"

namespace ingot::runtime {

class Error : public std::runtime_error {
 public:
  Error(IngotStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  IngotStatus status() const { return status_; }

 private:
  IngotStatus status_;
};

namespace detail {

inline void check(IngotStatus status) {
  if (status != INGOT_OK) throw Error(status, ingot_last_error());
}

template <class T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function whose last parameter takes its result.
template <class T, class Function, class... Args>
T result_of(Function function, Args... args) {
  T result{};
  check(function(args..., &result));
  return result;
}

}  // namespace detail

inline void set_max_memory(std::uint64_t bytes) { ingot_set_max_memory(bytes); }

template <class T>
constexpr std::int32_t element_of() {
  if constexpr (std::is_same_v<T, float>) return INGOT_F32;
  if constexpr (std::is_same_v<T, double>) return INGOT_F64;
  if constexpr (std::is_same_v<T, bool>) return INGOT_BOOL;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "ONNX has no such element type");
  if (sizeof(T) == 1) return std::is_signed_v<T> ? INGOT_I8 : INGOT_U8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? INGOT_I16 : INGOT_U16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? INGOT_I32 : INGOT_U32;
  return std::is_signed_v<T> ? INGOT_I64 : INGOT_U64;
}

using Shape = std::vector<std::int64_t>;

/// A shape, and elements that it does not own.
struct TensorView {
  TensorView() = default;

  explicit TensorView(const IngotTensor& tensor)
      : element(tensor.element),
        shape(tensor.shape, tensor.shape + tensor.rank),
        data(tensor.data),
        bytes(tensor.bytes) {}

  template <class T>
  TensorView(Shape sizes, const T* values, std::size_t count)
      : element(element_of<T>()), shape(std::move(sizes)), data(values), bytes(count * sizeof(T)) {}

  template <class T>
  TensorView(Shape sizes, const std::vector<T>& values)
      : TensorView(std::move(sizes), values.data(), values.size()) {}

  /// The number of elements.
  std::size_t size() const { return bytes == 0 ? 0 : bytes / ingot_element_size(element); }

  /// Throws unless T is the element type.
  template <class T>
  const T* values() const {
    if (element != element_of<T>()) {
      throw Error(INGOT_INVALID, "the tensor's element type is " + std::to_string(element) +
                                     ", not " + std::to_string(element_of<T>()));
    }
    return static_cast<const T*>(data);
  }

  template <class T>
  std::vector<T> to_vector() const {
    return std::vector<T>(values<T>(), values<T>() + size());
  }

  std::int32_t element = INGOT_ABSENT;
  Shape shape;
  const void* data = nullptr;
  std::size_t bytes = 0;
};

struct Input {
  std::string name;
  TensorView tensor;
};

/// An output to give, in the session's memory or in yours.
struct Output {
  Output(const char* output) : name(output) {}
  Output(std::string output) : name(std::move(output)) {}

  /// A run throws unless T is the output's element type.
  template <class T>
  Output(std::string output, T* values, std::size_t count)
      : name(std::move(output)),
        buffer(values),
        capacity(count * sizeof(T)),
        element(element_of<T>()) {}

  std::string name;
  void* buffer = nullptr;
  std::size_t capacity = 0;  ///< In bytes.
  std::optional<std::int32_t> element;
};

struct ValueInfo {
  explicit ValueInfo(const IngotValueInfo& info)
      : name(info.name),
        element(info.element),
        is_optional(info.is_optional != 0),
        is_sequence(info.is_sequence != 0) {
    if (info.rank == INGOT_DYNAMIC) return;
    shape.emplace(info.shape, info.shape + info.rank);
    dim_names.assign(info.dim_names, info.dim_names + info.rank);
  }

  std::string name;
  std::int32_t element;
  std::optional<Shape> shape;  ///< None if even the rank is dynamic.
  std::vector<std::string> dim_names;
  bool is_optional;
  bool is_sequence;
};

class LoadOptions {
 public:
  LoadOptions()
      : handle_(detail::result_of<IngotLoadOptions*>(ingot_load_options_create),
                ingot_load_options_free) {}

  LoadOptions& set_storage(std::int32_t storage) {
    detail::check(ingot_load_options_set_storage(handle(), storage));
    return *this;
  }
  LoadOptions& add_operator(const IngotPluginOperator& op) {
    detail::check(ingot_load_options_add_operator(handle(), &op));
    return *this;
  }
  LoadOptions& add_plugin(const std::string& path) {
    detail::check(ingot_load_options_add_plugin(handle(), path.c_str()));
    return *this;
  }

  IngotLoadOptions* handle() const { return handle_.get(); }

 private:
  detail::Handle<IngotLoadOptions> handle_;
};

class Model {
 public:
  static Model load_file(const std::string& path, const LoadOptions& options = {}) {
    return Model(
        detail::result_of<IngotModel*>(ingot_model_load_file, path.c_str(), options.handle()));
  }
  static Model load_memory(const void* data, std::size_t bytes, const LoadOptions& options = {}) {
    return Model(
        detail::result_of<IngotModel*>(ingot_model_load_memory, data, bytes, options.handle()));
  }

  std::vector<ValueInfo> inputs() const { return list(ingot_model_input_count, ingot_model_input); }
  std::vector<ValueInfo> outputs() const {
    return list(ingot_model_output_count, ingot_model_output);
  }

  std::optional<std::string> metadata(const std::string& key) const {
    const auto* value = detail::result_of<const char*>(ingot_model_metadata, handle(), key.c_str());
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
  }

  bool has_self_test() const {
    return detail::result_of<std::int32_t>(ingot_model_has_self_test, handle()) != 0;
  }

  IngotModel* handle() const { return handle_.get(); }

 private:
  explicit Model(IngotModel* model) : handle_(model, ingot_model_free) {}

  template <class Count, class Get>
  std::vector<ValueInfo> list(Count count, Get get) const {
    std::vector<ValueInfo> infos;
    for (std::size_t i = 0; i < detail::result_of<std::size_t>(count, handle()); ++i) {
      infos.emplace_back(*detail::result_of<const IngotValueInfo*>(get, handle(), i));
    }
    return infos;
  }

  detail::Handle<IngotModel> handle_;
};

namespace detail {

template <class Function, class Owner>
std::vector<TensorView> run(Function function, Owner* handle, const std::vector<Input>& inputs,
                            const std::vector<Output>& outputs) {
  std::vector<IngotInput> given;
  for (const auto& [name, tensor] : inputs) {
    const auto rank = static_cast<std::int32_t>(tensor.shape.size());
    given.push_back(
        {name.c_str(), {tensor.element, rank, tensor.shape.data(), tensor.data, tensor.bytes}});
  }
  std::vector<IngotOutput> wanted;
  for (const Output& output : outputs) {
    wanted.push_back({output.name.c_str(), output.buffer, output.capacity, {}});
  }
  check(function(handle, given.data(), given.size(), wanted.data(), wanted.size()));
  std::vector<TensorView> results;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::int32_t element = results.emplace_back(wanted[i].tensor).element;
    if (element != INGOT_ABSENT && element != outputs[i].element.value_or(element)) {
      throw Error(INGOT_INVALID, "the buffer for '" + outputs[i].name + "' has the wrong type");
    }
  }
  return results;
}

}  // namespace detail

/// Keeps a model's state from run to run. `Session::stream` makes one, and must outlive it.
class Stream {
 public:
  explicit Stream(IngotSession* session)
      : handle_(detail::result_of<IngotStream*>(ingot_stream_create, session), ingot_stream_free) {}

  std::vector<TensorView> run(const std::vector<Input>& inputs,
                              std::initializer_list<Output> outputs) {
    return run(inputs, std::vector<Output>(outputs));
  }
  std::vector<TensorView> run(const std::vector<Input>& inputs,
                              const std::vector<Output>& outputs) {
    return detail::run(ingot_stream_run, handle(), inputs, outputs);
  }

  void reset() { detail::check(ingot_stream_reset(handle())); }
  void rewind(std::int64_t tokens) { detail::check(ingot_stream_rewind(handle(), tokens)); }

  IngotStream* handle() const { return handle_.get(); }

 private:
  detail::Handle<IngotStream> handle_;
};

class Session {
 public:
  explicit Session(const Model& model, int threads = 0)
      : handle_(detail::result_of<IngotSession*>(ingot_session_create, model.handle(), threads),
                ingot_session_free) {
    for (const ValueInfo& output : model.outputs()) all_outputs_.emplace_back(output.name);
  }

  /// All outputs, in the model's order. Their elements are valid until the next run has ended.
  std::vector<TensorView> run(const std::vector<Input>& inputs) {
    return run(inputs, all_outputs_);
  }

  /// So that {"a", "b"} is not taken for a range of characters.
  std::vector<TensorView> run(const std::vector<Input>& inputs,
                              std::initializer_list<Output> outputs) {
    return run(inputs, std::vector<Output>(outputs));
  }

  std::vector<TensorView> run(const std::vector<Input>& inputs,
                              const std::vector<Output>& outputs) {
    return detail::run(ingot_session_run, handle(), inputs, outputs);
  }

  Stream stream() { return Stream(handle()); }

  void run_self_test() { detail::check(ingot_session_run_self_test(handle())); }

  void set_time_limit(std::chrono::milliseconds limit) {
    detail::check(ingot_session_set_time_limit(handle(), limit.count()));
  }
  void cancel() { detail::check(ingot_session_cancel(handle())); }
  void resume() { detail::check(ingot_session_resume(handle())); }

  IngotSession* handle() const { return handle_.get(); }

 private:
  detail::Handle<IngotSession> handle_;
  std::vector<Output> all_outputs_;
};

}  // namespace ingot::runtime
