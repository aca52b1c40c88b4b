#include "runtime/state.h"

#include "base/text.h"

namespace ingot {

std::vector<StateLink> state_links_of(const Graph& graph,
                                      const decltype(Model::metadata)& metadata) {
  constexpr std::string_view kPresent = "present";
  std::vector<StateLink> links;
  for (std::size_t output = 0; output < graph.outputs().size(); ++output) {
    const std::string& name = graph.outputs()[output].name;
    std::vector<std::string> fed;
    if (const auto stored = metadata.find(std::string(kStateKey) + name);
        stored != metadata.end()) {
      fed = {stored->second};
    } else if (name.starts_with(kPresent)) {
      fed = {"past_key_values" + name.substr(kPresent.size()),
             "past" + name.substr(kPresent.size())};
    }
    const auto input = std::ranges::find_first_of(graph.inputs(), fed, {}, &GraphInput::name);
    if (input != graph.inputs().end()) links.push_back({output, &*input});
  }
  return links;
}

std::optional<std::size_t> token_axis(const GraphInput& input) {
  const Dims shape = input.value->type.shape.value_or(Dims());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::string& label = input.label(axis);
    const bool is_usual = mentions(input.name, "past") && axis > 1 && axis + 2 == shape.size();
    if (!shape[axis].is_number() && (is_usual || mentions(label, "past") || mentions(label, "seq")))
      return axis;
  }
  return std::nullopt;
}

Datum initial_state(const Graph& graph, const StateLink& link, std::int64_t batch) {
  const GraphInput& input = *link.input;
  const Type& type = input.value->type;
  if (type.is_optional) return {};
  if (type.is_sequence) return Sequence{type.element};
  Dims dims = type.shape.value_or(Dims());
  const Dims next = graph.outputs()[link.output].value->type.shape.value_or(Dims());
  for (std::size_t axis = 0; next.size() == dims.size() && axis < dims.size(); ++axis) {
    if (!dims[axis].is_number()) dims[axis] = next[axis];
  }
  if (const std::optional<std::size_t> axis = token_axis(input)) dims.at(*axis) = 0;
  require(type.shape && std::ranges::count(dims, false, &Dim::is_number) <= 1,
          "the shape of the state {} is not clear from {}; put it in the first sample",
          quote(input.name), type);
  Extents shape;
  for (const Dim& dim : dims) shape.push_back(dim.is_number() ? dim.number() : batch);
  return Tensor::zeros(type.element, shape);
}

}  // namespace ingot
