#include "pipeline/diagnose/blame/kernel_search.h"

#include <utility>

#include "ir/convert.h"
#include "ir/interpreter.h"
#include "pipeline/diagnose/blame/bisection.h"
#include "pipeline/diagnose/blame/trace.h"
#include "pipeline/diagnose/layers/error_power.h"
#include "pipeline/diagnose/layers/probes.h"

namespace ingot {
namespace {

/// The same operator, under a name that no fast kernel knows.
class OnReferenceKernel final : public Operator::Behavior {
 public:
  explicit OnReferenceKernel(Operator op) : op_(std::move(op)) {}

  std::string_view name() const override { return "OnReferenceKernel"; }
  const Signature& signature() const override { return op_.signature(); }
  Attributes attributes() const override { return op_.attributes(); }
  Types infer(const Operands& in) const override { return op_.infer(in); }
  void evaluate(Inputs in, Outputs out) const override { op_.evaluate(in, out); }

 private:
  Operator op_;
};

using Faults = std::vector<KernelFault>;

void use_reference_kernels(Graph& copy, const Graph& graph, const std::set<const Node*>& nodes) {
  auto position = copy.nodes().begin();
  for (const Node& node : graph.nodes()) {
    Node& copied = *position++;
    for (std::size_t i = 0; i < node.bodies.size(); ++i) {
      use_reference_kernels(copied.bodies[i], node.bodies[i], nodes);
    }
    if (!nodes.contains(&node)) continue;
    NodeSpec spec = copied.spec();
    spec.op = Operator(std::make_shared<const OnReferenceKernel>(node.op()));
    const Node& plain = copy.add_node(std::move(spec), &copied);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      copy.replace_uses(copied.output(i), plain.output(i));
    }
    copy.erase_if_unread(copied.output());
  }
}

/// Compares what the node yielded with what its reference kernel makes of the same inputs.
void measure(const Node& node, const Trace& trace, KernelFault& fault) {
  std::vector<const Datum*> inputs;
  for (const Value* input : node.inputs()) {
    inputs.push_back(input != nullptr ? trace.find(input) : nullptr);
    if (input != nullptr && inputs.back() == nullptr) return;
  }
  const std::vector<Datum> expected = evaluate_node(node, inputs);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Datum* found = trace.find(node.output(i));
    if (found == nullptr || !found->is_tensor() || !expected[i].is_tensor()) continue;
    ErrorPower power;
    power.add(expected[i].tensor(), found->tensor());
    fault.sqnr_db = std::min(fault.sqnr_db.value_or(kExactSqnr), power.sqnr_db());
  }
}

double rank_of(const KernelFault& fault) { return fault.sqnr_db.value_or(kRoundingDecibels); }

/// Every node on a fast kernel. The worst comes first, in each kernel's list and among the lists.
std::vector<Faults> suspects_by_kernel(const Graph& graph, const Feed& feed,
                                       const SessionOptions& options, const Progress& progress) {
  const Trace trace(graph, feed, options);
  const std::map<const Node*, const Node*> sources = copied_from(trace.graph(), graph);
  Faults suspects;
  std::size_t done = 0;
  for_each_node(trace.graph(), [&](const Node& node) {
    const auto kernel = trace.kernels().find(&node);
    if (kernel != trace.kernels().end() && kernel->second != "reference") {
      measure(node, trace, suspects.emplace_back(kernel->second, sources.at(&node)));
    }
    progress("checking kernels", ++done, sources.size());
  });
  std::ranges::stable_sort(suspects, {}, rank_of);
  std::vector<Faults> lists;
  std::map<std::string, std::size_t> places;
  for (const KernelFault& suspect : suspects) {
    const auto [place, is_new] = places.try_emplace(suspect.kernel, lists.size());
    if (is_new) lists.emplace_back();
    lists[place->second].push_back(suspect);
  }
  return lists;
}

}  // namespace

std::optional<KernelFault> find_faulty_kernel(const Graph& graph, const Oracle& oracle,
                                              const SessionOptions& options,
                                              const Progress& progress) {
  const std::vector<Faults> lists = suspects_by_kernel(graph, oracle.feed(), options, progress);
  Faults suspects;
  std::vector<std::size_t> starts{0};
  for (const Faults& list : lists) {
    suspects.insert(suspects.end(), list.begin(), list.end());
    starts.push_back(suspects.size());
  }
  const auto cures = [&](std::size_t count) {
    std::set<const Node*> nodes;
    for (const KernelFault& suspect : std::span(suspects).first(count)) nodes.insert(suspect.node);
    Graph copy = graph.clone();
    use_reference_kernels(copy, graph, nodes);
    return !oracle.rejects(copy, options);
  };
  const auto kernels_cure = [&](std::size_t count) { return cures(starts[count]); };

  // An error need not reach the outputs, so only a cure convicts. Reference kernels are slow, and
  // the first suspect is mostly the right one, so the search starts small.
  std::size_t too_few = 0;
  std::size_t enough = 1;
  while (too_few < lists.size() && !kernels_cure(enough)) {
    too_few = std::exchange(enough, std::min(2 * enough, lists.size()));
  }
  if (too_few == lists.size()) return std::nullopt;
  const std::size_t count = bisect(too_few, enough, kernels_cure);
  const KernelFault& worst = lists[count - 1].front();
  if (rank_of(worst) < kRoundingDecibels) return worst;
  return suspects[bisect(starts[count - 1], starts[count], cures) - 1];
}

}  // namespace ingot
