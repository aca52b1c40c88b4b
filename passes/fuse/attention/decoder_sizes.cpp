// Each of a decoder's many caches has a batch and a length of its own, as far as types can tell.
// Sizes that broadcast all of them soon become unknown, and then nothing fuses. This gives the axes
// of one name one symbol, and adds a node that checks it.
#include "base/text.h"
#include "ir/inference.h"
#include "ir/ops/fused/require_equal_sizes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

bool is_always_shaped(const GraphInput& input) {
  const Type& type = input.value->type;
  return type.is_tensor() && type.shape && !input.default_value;
}

bool holds_past(const GraphInput& input) {
  return is_always_shaped(input) && mentions(input.name, "past") &&
         input.value->type.shape->size() > 2;
}

/// Empty if the axis stands alone. Exporters often give one name to the lengths of the tokens, the
/// mask, the caches and the encoder, which differ.
std::string size_name(const GraphInput& input, std::size_t axis) {
  std::string name = input.label(axis);
  if (name.empty() || std::ranges::count(input.dim_labels, name) > 1 ||
      !(*input.value->type.shape)[axis].symbol_name()) {
    return {};
  }
  for (const char* kind : {"mask", "past", "encoder"}) {
    if (axis > 0 && mentions(input.name, kind)) name += formatted("\n{}", kind);
  }
  return name;
}

void equate_named_sizes(Graph& graph, PassRecord& record) {
  const auto is_tokens = [](const GraphInput& input) {
    return input.name.ends_with("input_ids") || input.name.ends_with("inputs_embeds");
  };
  const auto tokens = std::ranges::find_if(graph.inputs(), is_tokens);
  if (graph.role() != Graph::Role::Main || tokens == graph.inputs().end() ||
      !is_always_shaped(*tokens) || std::ranges::none_of(graph.inputs(), holds_past)) {
    return;
  }
  RequireEqualSizes check;
  std::vector inputs{tokens->value};
  std::map<std::string, std::pair<std::int64_t, Dim>> firsts;
  for (const GraphInput& input : graph.inputs()) {
    if (!is_always_shaped(input)) continue;
    inputs.push_back(input.value);
    for (std::size_t axis = 0; Dim& size : *input.value->type.shape) {
      std::pair first(std::ssize(check.groups), size);
      if (const std::string name = size_name(input, axis++); !name.empty())
        first = firsts.try_emplace(name, first).first->second;
      if (first.first != std::ssize(check.groups)) record.assumes = true;
      check.groups.push_back(first.first);
      size = first.second;
    }
  }
  if (!record.assumes) return;
  const std::set<Use> readers = tokens->value->uses();
  Value* checked = graph.add_node({check, inputs}, &graph.nodes().front()).output();
  checked->origin = tokens->value->origin;
  for (const Use& use : readers) graph.set_input(*use.node, use.slot, checked);
  ++record.changes;
}

}  // namespace

Pass assume_decoder_sizes() {
  return {"decoder-sizes",
          "In a model with caches, takes the inputs' axes of one name as equal, and checks that in "
          "each run.",
          equate_named_sizes};
}

}  // namespace ingot
