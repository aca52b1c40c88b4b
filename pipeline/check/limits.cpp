#include "pipeline/check/limits.h"

#include "ir/interpreter.h"
#include "ir/ops/control/loop.h"

namespace ingot {
namespace {

constexpr std::int64_t kMaxElements = std::int64_t{1} << 26;
constexpr std::size_t kMaxIterations = 10'000;

/// None if the node refuses these inputs, which it will say itself.
Types exact_output_types(const Node& node, std::span<const Datum* const> inputs) {
  try {
    return ExactTypes(node, inputs).output_types;
  } catch (const Error&) {
    return {};
  }
}

/// Reads the inputs of the node that it guards, or none to mark an iteration.
struct Guard {
  static constexpr std::string_view kName = "SizeLimit";
  static constexpr Signature kSignature{
      .inputs = {0, kVariadic}, .traits = Trait::Opaque | Trait::Containers | Trait::Internal};

  const Node* guarded = nullptr;

  static Types infer(const Operands& /*in*/) { return {{ElementType::Bool, Dims{0}}}; }

  void evaluate(Inputs in, Outputs /*out*/) const {
    if (guarded == nullptr) return;
    std::vector<const Datum*> data;
    for (std::size_t i = 0; i < in.size(); ++i) data.push_back(in.has(i) ? &in.datum(i) : nullptr);
    for (const Type& type : exact_output_types(*guarded, data)) {
      const std::optional<Extents> shape = type.extents();
      require(!shape || element_count(*shape) <= kMaxElements, "{} would yield {}", *guarded, type);
    }
  }
};

bool has_unknown_size(const Value* value) {
  return !value->type.shape || std::ranges::any_of(*value->type.shape, &Dim::is_unknown);
}

}  // namespace

void add_limits(Graph& graph) {
  if (graph.fallback) add_limits(*graph.fallback);
  for (Node& node : graph.nodes()) {
    for (Graph& body : node.bodies) {
      add_limits(body);
      if (node.op().is<Loop>()) body.add(Guard{}, {});
    }
    if (node.bodies.empty() && std::ranges::any_of(node.outputs(), has_unknown_size)) {
      graph.add_node({Guard{&node}, node.inputs()}, &node);
    }
  }
}

RunObserver iteration_limit(std::string_view data_flag) {
  return [data_flag, iterations = std::size_t{0}](const Node& node,
                                                  std::span<Datum* const> /*outputs*/,
                                                  std::chrono::nanoseconds /*time*/) mutable {
    const auto* guard = node.op().as<Guard>();
    if (guard != nullptr && guard->guarded == nullptr && ++iterations > kMaxIterations) {
      unsupported(
          "loops ran more than {} times, which generated inputs may cause; give real ones with {}",
          kMaxIterations, data_flag);
    }
  };
}

}  // namespace ingot
