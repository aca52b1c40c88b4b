#include "passes/specialize.h"

#include "ir/convert.h"
#include "ir/inference.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

const GraphInput& find_input(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.inputs(), name, &GraphInput::name);
  if (found != graph.inputs().end()) return *found;
  std::vector<std::string> names;
  for (const GraphInput& input : graph.inputs()) {
    if (!input.default_value) names.push_back(quote(input.name));
  }
  invalid("the model has no input {}; it takes {}", quote(name), join(names));
}

void fix_shape(const GraphInput& input, const Extents& shape) {
  Type& type = input.value->type;
  require(type.admits(Tensor::wrap(type.element, shape, nullptr)),
          "the input {} is {}, so it cannot have the shape {}", quote(input.name), type, shape);
  type.shape = to_dims(shape);
}

void fix_labelled_dims(const Graph& graph, const std::string& label, std::int64_t size) {
  require(size >= 0, "the dimension {} cannot have the size {}", quote(label), size);
  std::set<std::string> labels;
  for (const GraphInput& input : graph.inputs()) {
    std::optional<Dims>& shape = input.value->type.shape;
    for (std::size_t axis = 0; shape && axis < shape->size(); ++axis) {
      if (!input.label(axis).empty()) labels.insert(quote(input.label(axis)));
      if (input.label(axis) != label) continue;
      (*shape)[axis] = unify((*shape)[axis], size, "the sizes given for " + quote(label));
    }
  }
  require(labels.contains(quote(label)), "no input has a dimension {}; the named ones are: {}",
          quote(label), labels.empty() ? "none" : join({labels.begin(), labels.end()}));
}

Tensor fit_value(const GraphInput& input, const Tensor& given) {
  const Type& type = input.value->type;
  Tensor value = convert(given, type.element);
  require(kFloats.contains(type.element) || convert(value, given.type()) == given,
          "the value for the input {} does not fit its type {}", quote(input.name), type.element);
  if (const std::optional<Extents> shape = type.extents(); shape && value.size() == 1) {
    value = broadcasted(value.reshaped({}), *shape);
  } else if (shape && value.rank() == 1 && value.size() == element_count(*shape)) {
    value = value.reshaped(*shape);
  }
  require(type.admits(value), "the input {} is {}, but its value is {}", quote(input.name), type,
          value);
  return value;
}

}  // namespace

std::map<std::string, Tensor> specialize(Graph& graph, const Specialization& specialization,
                                         const Notes& notes) {
  for (const auto& [name, shape] : specialization.shapes) fix_shape(find_input(graph, name), shape);
  for (const auto& [label, size] : specialization.dims) fix_labelled_dims(graph, label, size);
  for (const std::string& name : specialization.kept_inputs) {
    find_input(graph, name);
    require(!specialization.values.contains(name), "the input {} cannot be both kept and set",
            quote(name));
  }
  std::map<std::string, Tensor> frozen;
  for (const auto& [name, value] : specialization.values) {
    frozen[name] = fit_value(find_input(graph, name), value);
  }
  std::vector<std::string> initializers;
  for (const GraphInput& input : graph.inputs()) {
    if (!input.default_value || frozen.contains(input.name)) continue;
    require(input.value->type.admits(*input.default_value),
            "the input {} is now {}, but its initializer is {}", quote(input.name),
            input.value->type, *input.default_value);
    if (specialization.kept_inputs.contains(input.name)) continue;
    frozen[input.name] = *input.default_value;
    initializers.push_back(input.name);
  }
  if (notes && !initializers.empty()) {
    notes(formatted(
        "froze {} with an initializer, such as {}; --keep-input NAME keeps one overridable",
        counted(initializers.size(), "input"), quote(initializers.front())));
  }
  for (std::size_t index = graph.inputs().size(); index-- > 0;) {
    const GraphInput& input = graph.inputs()[index];
    const auto value = frozen.find(input.name);
    if (value == frozen.end()) continue;
    graph.replace_uses(input.value, graph.add_constant(value->second, input.name));
    graph.remove_input(index);
  }
  refresh_types(graph);
  return frozen;
}

}  // namespace ingot
