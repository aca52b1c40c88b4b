#include "ir/inference.h"
#include "ir/interpreter.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// A result with more elements than its inputs is stored only up to this size. Beyond it the file
/// stays small, and the runtime computes the value once.
constexpr std::int64_t kMaxGrowth = 16384;

/// Folding quantized weights would undo their quantization. An i32 bias loses nothing by it.
bool dequantizes_weights(const Node& node) {
  return node.op().is<FusedEmbedding>() ||
         (node.op().is<DequantizeLinear>() && node.input(0)->type.element != ElementType::I32);
}

/// The most elements that a result may have. Weights that many nodes read stay in the file, so each
/// reader gets only its share of them.
std::int64_t size_limit(const Node& node) {
  std::int64_t limit = 0;
  for (const Value* input : std::set(node.inputs().begin(), node.inputs().end())) {
    if (input == nullptr) continue;
    limit += ceil_divide(input->constant()->size(),
                         has_few_readers(*input) ? 1 : std::ssize(input->uses()));
  }
  return std::max(limit, kMaxGrowth);
}

bool is_foldable(const Node& node) {
  if (node.op().has(Trait::Opaque) || !node.bodies.empty() || dequantizes_weights(node))
    return false;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && input->constant() == nullptr) return false;
  }
  const std::int64_t limit = size_limit(node);
  return std::ranges::all_of(node.outputs(), [&](const Value* output) {
    const std::optional<Extents> extents = output->type.extents();
    return output->type.is_tensor() && (!extents || element_count(*extents) <= limit);
  });
}

/// Nothing if the node cannot be computed here. If it ever runs, the runtime reports why.
std::optional<std::vector<Datum>> compute(const Node& node) {
  if (node.output_count() == 1 && !node.op().has(Trait::Opaque)) {
    if (const auto tensor = node.output()->type.known_tensor()) return {{*tensor}};
  }
  if (!is_foldable(node)) return std::nullopt;
  std::vector<Datum> data(node.inputs().size());
  std::vector<const Datum*> inputs(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (node.input(i) != nullptr) inputs[i] = &(data[i] = *node.input(i)->constant());
  }
  try {
    std::vector<Datum> results = evaluate_node(node, inputs);
    // Some sizes are known only now.
    const std::int64_t limit = size_limit(node);
    const auto fits = [&](const Datum& result) { return result.tensor().size() <= limit; };
    return std::ranges::all_of(results, fits) ? std::optional(std::move(results)) : std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    return std::nullopt;
  }
}

void fold(Graph& graph, PassRecord& record) {
  for (auto next = graph.nodes().begin(); next != graph.nodes().end();) {
    Node& node = *next++;
    // What was just folded may tell this node's shape, and so let the next one fold.
    refresh_types(node, graph.role());
    const std::optional<std::vector<Datum>> results = compute(node);
    if (!results || results->empty()) continue;
    for (std::size_t i = 0; i < results->size(); ++i) {
      Value* output = node.output(i);
      if (!output->is_read()) continue;
      graph.replace_uses(output, graph.add_constant((*results)[i].tensor(), output->origin.tensor));
    }
    graph.erase_if_unread(node.output());
    ++record.changes;
  }
}

}  // namespace

Pass fold_constants() {
  return {"fold-constants", "Computes whatever follows from constants and fixed shapes.", fold};
}

}  // namespace ingot
