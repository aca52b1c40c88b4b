#include "pipeline/verify/comparison.h"

#include "ir/dim_labels.h"
#include "passes/zero_padding.h"
#include "pipeline/check/differences.h"
#include "pipeline/data/draws.h"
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

void specialize_like(const Model& candidate, Model& original) {
  zero_padded_tokens_like(candidate, original);
  adopt_input_sizes(candidate.graph, original.graph);
  const auto frozen = recorded_frozen_inputs(candidate);
  Specialization specialization;
  for (const GraphInput& input : original.graph.inputs()) {
    const std::vector<GraphInput>& inputs = candidate.graph.inputs();
    const auto twin = std::ranges::find(inputs, input.name, &GraphInput::name);
    if (twin != inputs.end()) {
      specialization.kept_inputs.insert(input.name);
      if (const auto shape = twin->value->type.extents())
        specialization.shapes[input.name] = *shape;
    } else if (frozen.contains(input.name) && frozen.at(input.name)) {
      specialization.values[input.name] = *frozen.at(input.name);
    }
  }
  specialize(original.graph, specialization);
}

Comparison::Comparison(Model original, Model candidate, const Judging& judging,
                       const StateLinks& state, SessionOptions original_options,
                       SessionOptions candidate_options)
    : original_(with_equal_draws(std::move(original)), original_options, state),
      candidate_(with_equal_draws(std::move(candidate)), candidate_options, state),
      judge_(original_.graph(), judging) {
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

std::set<std::size_t> Comparison::decided_by_rounding(
    std::set<std::size_t> suspects, std::size_t samples,
    const std::function<Sample(std::size_t)>& read,
    const std::map<std::string, OutputKind>& kinds) {
  DifferenceFinder finder(original_.graph(), original_.session().threads(), kinds);
  std::set<std::size_t> explained;
  for (std::size_t index = 0; index < samples && !suspects.empty(); ++index) {
    const Sample sample = read(index);
    Feed feed = sample.feed;
    feed.insert(set_values_.begin(), set_values_.end());
    for (const Difference& it : finder.find(feed, run_original(sample), run_candidate(sample))) {
      if (it.is_rounding) {
        explained.insert(it.output);
      } else {
        suspects.erase(it.output);
      }
    }
  }
  std::erase_if(suspects, [&](std::size_t output) { return !explained.contains(output); });
  return suspects;
}

}  // namespace ingot
