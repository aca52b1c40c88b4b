#include "runtime/plugin_call.h"

#include <exception>
#include <list>

namespace ingot {
namespace {

/// Symbolic sizes travel as negative numbers. These lie so far apart that a plugin which computes
/// with one by mistake gets an unknown size, and not another symbol.
class SizeTokens {
 public:
  std::int64_t encode(const Dim& dim) {
    if (dim.is_number()) return dim.number();
    const std::int64_t token = kFirst - (kGap * std::ssize(dims_));
    dims_.emplace(token, dim);
    return token;
  }

  Dim decode(std::int64_t size) const {
    if (size >= 0) return size;
    const auto found = dims_.find(size);
    return found == dims_.end() ? Dim() : found->second;
  }

 private:
  static constexpr std::int64_t kFirst = -1'000'000'007;
  static constexpr std::int64_t kGap = 1'000'003;

  std::map<std::int64_t, Dim> dims_;
};

IngotPluginTensor plugin_tensor_of(const Tensor& tensor) {
  return {static_cast<std::int32_t>(tensor.type()), static_cast<std::int32_t>(tensor.rank()),
          tensor.shape().data(), tensor.data()};
}

/// Attributes as C structs, with the arrays that those point to.
class AttributeViews {
 public:
  explicit AttributeViews(const Attributes& attributes) {
    for (const auto& [name, attribute] : attributes) {
      IngotPluginAttribute& view = views_.emplace_back(IngotPluginAttribute{name.c_str(), 1});
      std::visit([&](const auto& value) { point_at(value, view); }, attribute);
    }
  }

  const std::vector<IngotPluginAttribute>& views() const { return views_; }

 private:
  template <class T>
  void point_at(const T& value, IngotPluginAttribute& view) {
    point_at_all(std::span(&value, 1), view);
  }
  template <class T>
  void point_at(const std::vector<T>& values, IngotPluginAttribute& view) {
    view.count = values.size();
    point_at_all(std::span(values), view);
  }

  static void point_at_all(std::span<const std::int64_t> values, IngotPluginAttribute& view) {
    view.integers = values.data();
  }
  static void point_at_all(std::span<const float> values, IngotPluginAttribute& view) {
    view.floats = values.data();
  }
  void point_at_all(std::span<const Tensor> values, IngotPluginAttribute& view) {
    view.tensor = &tensors_.emplace_back(plugin_tensor_of(values.front()));
  }
  void point_at_all(std::span<const std::string> values, IngotPluginAttribute& view) {
    auto& [pointers, sizes] = strings_.emplace_back();
    for (const std::string& value : values) {
      pointers.push_back(value.c_str());
      sizes.push_back(value.size());
    }
    view.strings = pointers.data();
    view.string_sizes = sizes.data();
  }

  std::vector<IngotPluginAttribute> views_;
  std::list<IngotPluginTensor> tensors_;
  std::list<std::pair<std::vector<const char*>, std::vector<std::size_t>>> strings_;
};

/// Takes an output's index, element type and shape, and gives what the plugin gets back.
using OutputHandler = std::function<void*(std::size_t, ElementType, const std::optional<Extents>&)>;

struct Host {
  OutputHandler handle;
  std::vector<bool> is_given;
  std::exception_ptr failure;
};

/// No exception may pass through the plugin's C frames.
void* take_output(const IngotPluginCall* call, std::size_t index, std::int32_t element,
                  std::int32_t rank, const std::int64_t* shape) noexcept {
  Host& host = *static_cast<Host*>(call->host);
  try {
    require(index < host.is_given.size(), "the plugin gives output {}, but the node has {}", index,
            counted(host.is_given.size(), "output"));
    require(!host.is_given[index], "the plugin gives output {} twice", index);
    require(rank <= 0 || shape != nullptr, "the plugin gives output {} no shape", index);
    host.is_given[index] = true;
    return host.handle(index, element_type_from_number(element),
                       rank < 0 ? std::nullopt : std::optional(Extents(shape, shape + rank)));
  } catch (...) {
    if (!host.failure) host.failure = std::current_exception();
    return nullptr;
  }
}

void call_plugin(IngotPluginFunction function, void* user_data, const Attributes& attributes,
                 const std::vector<IngotPluginTensor>& inputs, std::size_t output_count,
                 OutputHandler handle) {
  const AttributeViews views(attributes);
  Host host{std::move(handle), std::vector<bool>(output_count)};
  const IngotPluginCall call{inputs.size(),
                             inputs.data(),
                             views.views().size(),
                             views.views().data(),
                             output_count,
                             take_output,
                             user_data,
                             &host};
  const char* message = function(&call);
  if (host.failure) std::rethrow_exception(host.failure);
  if (message != nullptr) invalid("the plugin reports: {}", printable(message));
  for (std::size_t i = 0; i < output_count; ++i) {
    require(host.is_given[i], "the plugin does not give output {}", i);
  }
}

}  // namespace

Types infer_in_plugin(const IngotPluginOperator& op, const Attributes& attributes,
                      const Operands& in) {
  SizeTokens tokens;
  std::vector<Extents> shapes(in.size());
  std::vector<IngotPluginTensor> inputs(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) continue;
    for (const Dim& dim : in.type(i).shape.value_or(Dims()))
      shapes[i].push_back(tokens.encode(dim));
    inputs[i] = {static_cast<std::int32_t>(in.element(i)),
                 in.ranked(i) ? static_cast<std::int32_t>(in.rank(i)) : INGOT_PLUGIN_UNKNOWN,
                 shapes[i].data(), in.constant(i) != nullptr ? in.constant(i)->data() : nullptr};
  }
  Types types(in.output_count());
  const auto declare = [&](std::size_t index, ElementType element,
                           const std::optional<Extents>& shape) -> void* {
    types[index].element = element;
    if (shape) {
      Dims& dims = types[index].shape.emplace();
      for (const std::int64_t size : *shape) dims.push_back(tokens.decode(size));
    }
    return nullptr;
  };
  call_plugin(op.infer, op.user_data, attributes, inputs, types.size(), declare);
  return types;
}

void evaluate_in_plugin(const IngotPluginOperator& op, const Attributes& attributes, Inputs in,
                        Outputs out) {
  std::vector<IngotPluginTensor> inputs(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (in.has(i)) inputs[i] = plugin_tensor_of(in[i]);
  }
  std::byte no_elements{};
  const auto provide = [&](std::size_t index, ElementType element,
                           const std::optional<Extents>& shape) -> void* {
    require(shape.has_value(), "the plugin's kernel gives output {} no rank", index);
    if (!out.is_allocated(index)) out.set(index, Tensor::uninitialized(element, *shape));
    Tensor& output = out[index];
    require(output.type() == element && output.shape() == *shape,
            "the plugin's kernel gives output {} as {}{}, but its shape rule as {}", index, element,
            *shape, output);
    // An empty tensor may have no address, but null means a refusal.
    return output.size() == 0 ? &no_elements : output.mutable_data();
  };
  call_plugin(op.evaluate, op.user_data, attributes, inputs, out.size(), provide);
}

}  // namespace ingot
