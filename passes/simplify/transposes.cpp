// Converters from channels-last frameworks wrap each convolution in two transposes. They cancel
// once the nodes between two convolutions work on transposed data. A region changes as a whole, and
// only if that saves a transpose, so the patterns around other transposes stay as they were
// written.
#include "ir/ops/indexing/gather.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "ir/strided_copy.h"
#include "passes/rewrite/rebuild.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/permuted_node.h"
#include "passes/simplify/transpose_regions.h"

namespace ingot {
namespace {

ValueOrigin transposed_origin(ValueOrigin origin, const Permutation& permutation) {
  origin.permutation =
      origin.permutation.empty() ? permutation : permute(origin.permutation, permutation);
  if (std::ranges::is_sorted(origin.permutation)) origin.permutation.clear();
  return origin;
}

class RegionTransposer {
 public:
  RegionTransposer(Graph& graph, Permutation permutation)
      : graph_(graph), permutation_(std::move(permutation)) {}

  /// Puts the node between two transposes, each merged with any that it meets.
  void transpose(Node& node) {
    const PermutedNode permuted = permuted_node(node, permutation_);
    std::vector<Value*> inputs = node.inputs();
    for (std::size_t slot = 0; slot < node.data_inputs().size(); ++slot) {
      if (inputs[slot] != nullptr) inputs[slot] = twin_of(inputs[slot], node);
    }
    set_parameters(graph_, permuted.parameters, inputs);
    std::vector<Value*> results;
    rebuild_node(
        graph_, node, permuted.op, inputs, [&](Value* fresh, const Value& old, const Node& before) {
          fresh->origin = transposed_origin(old.origin, permuted.result);
          return results.emplace_back(transposed_by(fresh, inverse(permuted.result), before));
        });
    graph_.erase_if_unread(node.output());
    for (Value* result : results) merge_with_readers(result);
  }

 private:
  Value* transposed_by(Value* value, Permutation permutation, const Node& before) {
    if (const std::optional<Permutation> earlier = transposition_of(value->producer())) {
      value = value->producer()->input(0);
      permutation = permute(*earlier, permutation);
    }
    if (std::ranges::is_sorted(permutation)) return value;
    Value* result = graph_.add_node({Transpose{permutation}, {value}}, &before).output();
    result->origin = transposed_origin(value->origin, permutation);
    return result;
  }

  /// The value as it broadcasts to transposed data.
  Value* twin_of(Value* value, const Node& reader) {
    if (product(*value->type.shape) == 1) return value;
    Value*& twin = twins_[value->id()];
    if (twin != nullptr) return twin;
    const std::int64_t missing = std::ssize(permutation_) - std::ssize(*value->type.shape);
    if (const Tensor* constant = value->constant()) {
      Extents shape = constant->shape();
      shape.insert(shape.begin(), missing, 1);
      return twin = graph_.add_constant(transposed(constant->reshaped(shape), permutation_));
    }
    if (missing > 0) {
      Value* axes = graph_.add_constant(Tensor::vector(identity_permutation(missing)));
      const std::string name = value->origin.tensor + "/broadcast";
      value = graph_.add_node({Unsqueeze{}, {value, axes}}, &reader).output();
      value->origin.tensor = name;
    }
    return twin = transposed_by(value, permutation_, reader);
  }

  void merge_with_readers(Value* value) {
    if (!transposition_of(value->producer())) return;
    // Erasing the last reader erases the value too.
    for (const Use& use : std::set<Use>(value->uses())) {
      const std::optional<Permutation> after = transposition_of(use.node);
      if (!after) continue;
      Value* merged = transposed_by(value, *after, *use.node);
      merged->origin = use.node->output()->origin;
      graph_.replace_uses(use.node->output(), merged);
      graph_.erase_if_unread(use.node->output());
    }
  }

  Graph& graph_;
  Permutation permutation_;
  std::map<std::size_t, Value*> twins_;  ///< By the original's id.
};

/// Where a tensor now exists in two orders of axes, the original order keeps the name.
void make_names_unique(Graph& graph) {
  std::map<std::string, std::vector<Value*>> holders;
  for (const GraphInput& input : graph.inputs()) holders[input.name].push_back(input.value);
  for (const Node& node : graph.nodes()) {
    for (Value* output : node.outputs()) holders[output->origin.tensor].push_back(output);
  }
  for (auto& [name, values] : holders) {
    if (name.empty()) continue;
    std::ranges::stable_partition(
        values, [](const Value* value) { return value->origin.permutation.empty(); });
    for (std::size_t i = 1; i < values.size(); ++i) {
      values[i]->origin = {formatted("{}/transposed{}", name, values[i]->id())};
    }
  }
}

/// A Transpose of which only the shape is read need not run.
struct ReadShapeBeforeTranspose {
  Capture x;
  Pattern pattern() const { return op<Shape>(result_of<Transpose>(x)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::optional<Permutation> permutation = transposition_of(&match.node(x));
    const auto reads_shape = [](const Use& use) { return use.node->op().is<Shape>(); };
    if (!permutation || match[x]->is_graph_output() ||
        !std::ranges::all_of(match[x]->uses(), reads_shape)) {
      return decline();
    }
    const std::optional<Tensor> axes = axes_read(match.root().op(), *permutation);
    if (!axes) return decline();
    Value* sizes = patch.add_helper(Shape{}, {match.node(x).input(0)}, &match.root());
    return patch.add(Gather{}, {sizes, patch.constant(*axes)});
  }

  /// Asked about a tensor whose sizes are the source's axes, a Shape tells which of them it reads.
  static std::optional<Tensor> axes_read(const Operator& shape, const Permutation& permutation) {
    const Type axes{ElementType::U8, to_dims(permutation)};
    return shape.infer(Operands({{&axes}}, 1))[0].known_tensor();
  }
};

void cancel(Graph& graph, PassRecord& record) {
  if (std::ranges::none_of(graph.nodes(), is_any_of<Transpose>)) return;
  // Regions hold pointers to their nodes, which are safe only while those are read.
  erase_unread_nodes(graph);
  const std::size_t before = record.changes;
  for (const TransposeRegion& region : find_transpose_regions(graph)) {
    const std::optional<Relayout> relayout = best_relayout(region);
    if (!relayout) continue;
    RegionTransposer transposer(graph, relayout->permutation);
    for (Node* node : relayout->nodes) transposer.transpose(*node);
    ++record.changes;
  }
  apply_rules({make_rule<ReadShapeBeforeTranspose>()}, graph, record);
  if (record.changes == before) return;
  erase_unread_nodes(graph);
  make_names_unique(graph);
}

}  // namespace

Pass cancel_transposes() {
  return {"cancel-transposes", "Moves transposes through the nodes between them until they cancel.",
          cancel};
}

}  // namespace ingot
