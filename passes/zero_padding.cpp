#include "passes/zero_padding.h"

#include <utility>

#include "base/text.h"
#include "ir/inference.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/reshape.h"
#include "passes/simplify/facts.h"

namespace ingot {
namespace {

constexpr const char* kSkipPaddingKey = "ingot.skip_padding";

const GraphInput& find_mask(const Graph& graph) {
  const auto is_mask = [](const GraphInput& input) {
    return mentions(input.name, "mask") && known_rank(input.value) == 2;
  };
  const auto count = std::ranges::count_if(graph.inputs(), is_mask);
  require(
      count == 1,
      "--skip-padding needs one input [batch, tokens] with 'mask' in its name, but there are {}",
      count);
  return *std::ranges::find_if(graph.inputs(), is_mask);
}

/// Takes the sizes that have one label to be equal, and gives each label a number of its own.
std::map<std::string, Dim> telling_sizes(const Graph& graph) {
  constexpr std::int64_t kFirst = 101;
  std::map<std::string, Dim> by_label;
  std::map<std::string, Dim> by_symbol;
  for (const GraphInput& input : graph.inputs()) {
    const Dims shape = input.value->type.shape.value_or(Dims());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<std::string> symbol = shape[axis].symbol_name();
      if (!symbol) continue;
      const Dim next = axis == 0 ? 2 : kFirst + std::ssize(by_label);
      by_symbol[*symbol] =
          by_label.try_emplace(input.label(axis) + std::to_string(axis), next).first->second;
    }
  }
  return by_symbol;
}

/// The graph with those sizes. That settles a broadcast of two inputs, which symbols leave open.
Graph with_telling_sizes(const Graph& graph) {
  const std::map<std::string, Dim> sizes = telling_sizes(graph);
  Graph sized = graph.clone();
  const auto substitute = [&](Value* value) {
    if (!value->type.shape) return;
    for (Dim& dim : *value->type.shape) dim = dim.substitute(sizes);
  };
  for (const GraphInput& input : sized.inputs()) substitute(input.value);
  try {
    refresh_types(sized);
  } catch (const Error&) {
    // The model does not take these sizes, so the outputs' symbols have to tell.
    for (const GraphOutput& output : sized.outputs()) substitute(output.value);
  }
  return sized;
}

}  // namespace

void zero_padded_tokens(Model& model) {
  if (model.metadata.contains(kSkipPaddingKey)) return;
  Graph& graph = model.graph;
  const GraphInput& mask = find_mask(graph);
  const Graph sized = with_telling_sizes(graph);
  const auto fits_mask = [&](std::size_t output, std::size_t axis) {
    return (*sized.outputs()[output].value->type.shape)[axis] ==
           (*find_mask(sized).value->type.shape)[axis];
  };
  Value* is_real = nullptr;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    Value* tokens = graph.outputs()[i].value;
    if (known_rank(tokens) != 3 || !kFloats.contains(tokens->type.element) ||
        known_rank(sized.outputs()[i].value) != 3 || !fits_mask(i, 0) || !fits_mask(i, 1) ||
        tokens->producer() == nullptr) {
      continue;
    }
    if (is_real == nullptr) {
      is_real = graph.add(Unsqueeze{}, {graph.add(Cast{ElementType::Bool}, {mask.value}),
                                        graph.add_constant(Tensor::vector(Extents{2}))});
    }
    Value* zeroed = graph.add(
        Where{}, {is_real, tokens, graph.add_constant(Tensor::zeros(tokens->type.element, {}))});
    zeroed->origin = std::exchange(tokens->origin, {tokens->origin.tensor + "/with_padding"});
    graph.set_output(i, zeroed);
  }
  require(is_real != nullptr, "--skip-padding finds no output [batch, tokens, ...] that fits {}",
          quote(mask.name));
  model.metadata[kSkipPaddingKey] = mask.name;
}

void zero_padded_tokens_like(const Model& made, Model& original) {
  if (made.metadata.contains(kSkipPaddingKey)) zero_padded_tokens(original);
}

}  // namespace ingot
