#include "pipeline/diagnose/layers/paired_run.h"

#include "pipeline/diagnose/layers/probes.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

std::vector<const Value*> candidate_values(const std::vector<Twin>& twins) {
  std::vector<const Value*> values(twins.size());
  std::ranges::transform(twins, values.begin(), &Twin::candidate);
  return values;
}

bool has_input(const Graph& graph, const std::string& name) {
  return std::ranges::count(graph.inputs(), name, &GraphInput::name) > 0;
}

}  // namespace

PairedRun::PairedRun(const Model& original, const Model& candidate, const std::vector<Twin>& twins,
                     const StateLinks& state, KernelChoice original_kernels,
                     const SessionOptions& options)
    : twin_count_(twins.size()),
      meters_(twins.begin(), twins.end()),
      original_({original.graph.clone()}, {options.threads, original_kernels}, state),
      candidate_({with_probes(candidate.graph, candidate_values(twins),
                              std::bind_front(&PairedRun::on_probe, this))},
                 options, state),
      original_nodes_(copied_from(original_.graph(), original.graph)) {
  const std::vector<GraphOutput>& ports = candidate.graph.outputs();
  for (const GraphOutput& output : original.graph.outputs()) {
    const auto port = std::ranges::find(ports, output.name, &GraphOutput::name);
    require(port != ports.end(), "the original's output {} is missing", quote(output.name));
    output_indices_.push_back(port - ports.begin());
    meters_.emplace_back(Twin{port->value, output.value});
  }
  for (std::size_t i = 0; i < meters_.size(); ++i)
    meters_by_original_.emplace(meters_[i].twin().original, i);
  for (const auto& [name, value] : recorded_frozen_inputs(candidate)) {
    if (value && has_input(original.graph, name)) set_values_[name] = *value;
  }
}

void PairedRun::add(const Sample& sample) {
  Sample complete = sample;
  complete.feed.insert(set_values_.begin(), set_values_.end());
  Feed originals_feed = original_.feed_for(complete);
  std::erase_if(originals_feed,
                [&](const auto& entry) { return !has_input(candidate_.graph(), entry.first); });
  with_context([] { return std::string("the original"); }, [&] { run_original(complete); });

  is_substituting_ = true;
  measure_outputs(for_sample(sample, [&] { return candidate_.session().run(originals_feed); }),
                  &TwinMeter::add_own);
  is_substituting_ = false;
  measure_outputs(candidate_.run(sample), &TwinMeter::add_accumulated);
  for (TwinMeter& meter : meters_) meter.forget();
}

void PairedRun::run_original(const Sample& sample) {
  original_.run(sample, [&](const Node& copy, std::span<Datum* const> outputs, auto /*time*/) {
    const Node* node = original_nodes_.at(&copy);
    ran_.insert(node);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i]->is_tensor()) continue;
      for (auto [entry, end] = meters_by_original_.equal_range(node->output(i)); entry != end;
           ++entry) {
        meters_[entry->second].expect(outputs[i]->tensor());
      }
    }
  });
}

void PairedRun::on_probe(std::size_t index, Tensor& tensor) {
  TwinMeter& meter = meters_[index];
  if (is_substituting_) {
    meter.add_own(tensor);
    meter.substitute(tensor);
  } else {
    meter.add_accumulated(tensor);
  }
}

void PairedRun::measure_outputs(const std::vector<Datum>& outputs,
                                void (TwinMeter::*add)(const Tensor&)) {
  for (std::size_t i = 0; i < output_indices_.size(); ++i) {
    const Datum& output = outputs[output_indices_[i]];
    if (output.is_tensor()) (meters_[twin_count_ + i].*add)(output.tensor());
  }
}

}  // namespace ingot
