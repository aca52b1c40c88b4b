#include "pipeline/verify/comparison.h"

#include "ir/dim_labels.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

/// `may_lack` says whether the other model can do without a port.
template <class Port, class MayLack>
std::vector<std::string> compare_ports(const Graph& original_graph, const Graph& candidate_graph,
                                       const std::vector<Port>& (Graph::*ports)() const,
                                       const MayLack& may_lack) {
  const std::string_view kind = std::is_same_v<Port, GraphInput> ? "input" : "output";
  const std::vector<Port>& original = (original_graph.*ports)();
  const std::vector<Port>& candidate = (candidate_graph.*ports)();
  std::vector<std::string> differences;
  for (const Port& port : original) {
    const auto twin = std::ranges::find(candidate, port.name, &Port::name);
    if (twin == candidate.end()) {
      if (may_lack(port)) continue;
      differences.push_back(formatted("the original's {} {} is missing", kind, quote(port.name)));
    } else if (contradict(port.value->type, twin->value->type)) {
      differences.push_back(formatted("the {} {} is {}, but the original's is {}", kind,
                                      quote(port.name),
                                      labelled_type(twin->value->type, candidate_graph),
                                      labelled_type(port.value->type, original_graph)));
    }
  }
  for (const Port& port : candidate) {
    if (std::ranges::count(original, port.name, &Port::name) == 0 && !may_lack(port)) {
      differences.push_back(formatted("the original has no {} {}", kind, quote(port.name)));
    }
  }
  return differences;
}

}  // namespace

void adopt_input_sizes(const Graph& original, Graph& candidate) {
  for (const GraphInput& input : candidate.inputs()) {
    const auto twin = std::ranges::find(original.inputs(), input.name, &GraphInput::name);
    std::optional<Dims>& dims = input.value->type.shape;
    if (twin == original.inputs().end() || !twin->value->type.shape || !dims) continue;
    for (std::size_t axis = 0; axis < dims->size(); ++axis) {
      const Dim& size = (*twin->value->type.shape)[axis];
      if (size.is_number()) (*dims)[axis] = size;
    }
  }
}

std::vector<std::string> interface_differences(const Model& original, const Model& candidate) {
  const auto frozen = recorded_frozen_inputs(candidate);
  const auto needs_no_data = [&](const GraphInput& input) {
    return input.default_value || (frozen.contains(input.name) && frozen.at(input.name));
  };
  std::vector<std::string> differences =
      compare_ports(original.graph, candidate.graph, &Graph::inputs, needs_no_data);
  std::ranges::move(compare_ports(original.graph, candidate.graph, &Graph::outputs,
                                  [](const GraphOutput&) { return false; }),
                    std::back_inserter(differences));
  return differences;
}

std::vector<OutputJudge> Judging::judges_for(const Graph& graph) const {
  std::vector<OutputJudge> judges;
  std::vector<std::string> names;
  for (const GraphOutput& output : graph.outputs()) {
    BreakdownOptions breakdown{
        .is_stream = !state.empty(),
        .is_state = std::ranges::count(state, output.name, &StateLinks::value_type::first) > 0};
    if (overlap_thresholds.contains(output.name))
      breakdown.threshold = overlap_thresholds.at(output.name);
    judges.emplace_back(output, standard, thresholds, breakdown);
    names.push_back(quote(output.name));
  }
  for (const auto& [name, threshold] : overlap_thresholds) {
    require(std::ranges::count(graph.outputs(), name, &GraphOutput::name) > 0,
            "--threshold names {}, which is no output; the model has {}", quote(name), join(names));
    require(std::isfinite(threshold), "--threshold for {} must be a finite number", quote(name));
  }
  return judges;
}

Comparison::Comparison(Model original, Model candidate, const Judging& judging,
                       SessionOptions original_options, SessionOptions candidate_options)
    : original_(std::move(original), original_options, judging.state),
      candidate_(std::move(candidate), candidate_options, judging.state),
      judges_(judging.judges_for(original_.graph())) {
  for (const auto& [name, value] : recorded_frozen_inputs(candidate_.model())) {
    if (value) set_values_[name] = *value;
  }
}

Graph Comparison::original_with_shared_inputs() const {
  Graph graph = original_.graph().clone();
  const std::vector<GraphInput>& taken = candidate_.graph().inputs();
  for (std::size_t index = graph.inputs().size(); index-- > 0;) {
    const GraphInput& input = graph.inputs()[index];
    const auto twin = std::ranges::find(taken, input.name, &GraphInput::name);
    if (twin != taken.end()) {
      if (twin->value->type.shape) input.value->type.shape = twin->value->type.shape;
      continue;
    }
    const Tensor value =
        input.default_value ? *input.default_value : set_values_.at(input.name).tensor();
    graph.replace_uses(input.value, graph.add_constant(value));
    graph.remove_input(index);
  }
  return graph;
}

std::vector<Datum> Comparison::run_original(Sample sample, const RunObserver& observer) {
  sample.feed.insert(set_values_.begin(), set_values_.end());
  return with_context([] { return std::string("the original"); },
                      [&] { return original_.run(sample, observer); });
}

std::vector<Datum> Comparison::run_candidate(const Sample& sample) {
  const std::vector<Datum> outputs = candidate_.run(sample);
  const std::vector<GraphOutput>& ports = candidate_.graph().outputs();
  std::vector<Datum> ordered;
  for (const GraphOutput& output : original_.graph().outputs()) {
    ordered.push_back(
        outputs.at(std::ranges::find(ports, output.name, &GraphOutput::name) - ports.begin()));
  }
  return ordered;
}

void Comparison::add(std::span<const Datum> reference, std::span<const Datum> candidate,
                     const SampleTag& sample) {
  for (std::size_t i = 0; i < judges_.size(); ++i)
    judges_[i].add(reference[i], candidate[i], sample);
}

std::vector<OutputVerdict> Comparison::verdicts() const {
  std::vector<OutputVerdict> verdicts;
  for (const OutputJudge& judge : judges_) verdicts.push_back(judge.verdict());
  return verdicts;
}

}  // namespace ingot
