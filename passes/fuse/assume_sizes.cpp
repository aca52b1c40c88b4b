// An exporter that knows two sizes to be equal reads either one, so a transformer may reshape its
// hidden state to the mask's length. Such a Reshape fuses only if the sizes really are equal. Where
// the inputs' names for their axes say so, this assumes it, and adds a node that checks it.
#include "ir/inference.h"
#include "ir/ops/fused/attention.h"
#include "ir/ops/fused/require_size.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/reshape.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

/// Batch and sequence.
constexpr std::size_t kLeadingAxes = 2;

/// Tells whether sizes agree for inputs whose axes of one name are equal.
class NamedSizes {
 public:
  explicit NamedSizes(const Graph& graph) {
    std::map<std::string, std::int64_t> samples;
    for (const GraphInput& input : graph.inputs()) {
      const Dims shape = input.value->type.shape.value_or(Dims());
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::optional<std::string> symbol = shape[axis].symbol_name();
        if (!symbol) continue;
        // A name that one input uses twice, such as "dynamic", tells nothing.
        const std::string& label = input.label(axis);
        const bool is_named = !label.empty() && std::ranges::count(input.dim_labels, label) == 1;
        const std::int64_t unused = 3 + (2 * std::ssize(samples));
        const std::string& name = is_named ? label : *symbol;
        values_[*symbol] = samples.try_emplace(name, unused).first->second;
        places_.try_emplace(*symbol, input.value, axis);
      }
    }
  }

  /// The input and axis that have the size `wanted`, if `own` is meant to equal it.
  std::optional<std::pair<Value*, std::int64_t>> place_of_equal(const Dim& own,
                                                                const Dim& wanted) const {
    const auto place = places_.find(wanted.symbol_name().value_or(""));
    if (place == places_.end() || own.is_number()) return std::nullopt;
    try {
      if (own.substitute(values_) != wanted.substitute(values_)) return std::nullopt;
    } catch (const Error&) {
      // The size broadcasts axes of different names, so the names do not settle it.
      return std::nullopt;
    }
    return place->second;
  }

 private:
  std::map<std::string, Dim> values_;
  std::map<std::string, std::pair<Value*, std::int64_t>> places_;
};

bool has_rank(const Value* value, std::size_t rank) {
  return value != nullptr && value->type.is_tensor() && value->type.shape &&
         value->type.shape->size() == rank;
}

/// For a Reshape that splits heads, or restores a product's rank, the [batch, sequence, columns]
/// tensor whose rows it keeps.
Value* rows_behind(const Node& reshape) {
  Value* data = reshape.input(0);
  if (data->type.element != ElementType::F32) return nullptr;
  if (has_rank(data, 3) && has_rank(reshape.output(), 4)) return data;
  if (!has_rank(reshape.output(), 3) || data->producer() == nullptr ||
      !is_any_of<Gemm, MatMul>(*data->producer())) {
    return nullptr;
  }
  // The product, quantization, and the Reshape into a matrix.
  constexpr int kLongestWay = 4;
  for (int i = 0; i < kLongestWay && has_rank(data, 2) && data->producer() != nullptr; ++i) {
    data = data->producer()->input(0);
  }
  return has_rank(data, 3) ? data : nullptr;
}

/// The type leaves a size unknown that might be a 0, and so copy another.
Dim wanted_size(const Node& reshape, std::size_t axis) {
  const Dim& size = (*reshape.output()->type.shape)[axis];
  const std::optional<Dims> requested = reshape.operands().contents(1);
  return size.is_unknown() && requested ? requested->at(axis) : size;
}

/// Checking an early tensor settles the size for the residual stream as well.
Value* earliest_with_size(Value* value, std::size_t axis) {
  constexpr int kLongestWay = 16;
  const Dims& shape = *value->type.shape;
  for (int i = 0; i < kLongestWay && value->producer() != nullptr; ++i) {
    const std::vector<Value*>& inputs = value->producer()->inputs();
    const auto earlier = std::ranges::find_if(inputs, [&](const Value* input) {
      return has_rank(input, shape.size()) && (*input->type.shape)[axis] == shape[axis];
    });
    if (earlier == inputs.end()) break;
    value = *earlier;
  }
  return value;
}

/// Gives the value's readers the checked one, and brings the types up to `last` up to date.
void add_check(Graph& graph, Value* value, RequireSize check, Value* other, const Node& last) {
  const Node* producer = value->producer();
  auto position =
      producer != nullptr ? std::next(Graph::position_of(*producer)) : graph.nodes().begin();
  const std::set<Use> readers = value->uses();
  Value* checked = graph.add_node({check, {value, other}}, &*position).output();
  checked->origin = value->origin;
  for (const Use& use : readers) graph.set_input(*use.node, use.slot, checked);
  for (const auto end = std::next(Graph::position_of(last)); position != end; ++position) {
    refresh_types(*position, graph.role());
  }
}

void assume(Graph& graph, PassRecord& record) {
  const auto attends = [](const Node& node) { return node.op().is<FusedAttention>(); };
  if (std::ranges::none_of(graph.nodes(), attends)) return;
  const NamedSizes names(graph);
  const std::size_t before = record.changes;
  for (Node& node : graph.nodes()) {
    if (record.changes != before) refresh_types(node, graph.role());
    for (std::size_t axis = 0; axis < kLeadingAxes && node.op().is<Reshape>(); ++axis) {
      Value* rows = rows_behind(node);
      if (rows == nullptr) break;
      const Dim own = (*rows->type.shape)[axis];
      const Dim wanted = wanted_size(node, axis);
      if (own == wanted) continue;
      const auto place = names.place_of_equal(own, wanted);
      if (!place) break;
      add_check(graph, earliest_with_size(rows, axis),
                {static_cast<std::int64_t>(axis), place->second}, place->first, node);
      ++record.changes;
      record.assumes = true;
    }
  }
}

}  // namespace

Pass assume_sizes() {
  return {"assume-sizes",
          "In a transformer, takes sizes that the inputs name alike as equal, and checks that in "
          "each run.",
          assume};
}

}  // namespace ingot
