// Runs the original once and the candidate twice for each sample, and measures every twin.
#pragma once

#include "pipeline/data/runner.h"
#include "pipeline/diagnose/layers/twin_meter.h"

namespace ingot {

class PairedRun {
 public:
  /// The models must outlive it. `options` are the candidate's.
  PairedRun(const Model& original, const Model& candidate, const std::vector<Twin>& twins,
            const StateLinks& state, KernelChoice original_kernels, const SessionOptions& options);
  PairedRun(const PairedRun&) = delete;
  PairedRun& operator=(const PairedRun&) = delete;

  void add(const Sample& sample);

  /// One for each twin, and then one for each of the original's outputs.
  const std::vector<TwinMeter>& meters() const { return meters_; }
  std::size_t twin_count() const { return twin_count_; }

  /// Whether a node of the original has run, unlike one in a branch that no sample took.
  bool has_run(const Node* node) const { return ran_.contains(node); }

 private:
  void run_original(const Sample& sample);
  void on_probe(std::size_t index, Tensor& tensor);
  void measure_outputs(const std::vector<Datum>& outputs, void (TwinMeter::*add)(const Tensor&));

  std::size_t twin_count_;
  std::vector<TwinMeter> meters_;
  std::multimap<const Value*, std::size_t> meters_by_original_;
  /// For each of the original's outputs, its index in the candidate.
  std::vector<std::size_t> output_indices_;
  Feed set_values_;
  Runner original_;
  Runner candidate_;
  std::map<const Node*, const Node*> original_nodes_;
  std::unordered_set<const Node*> ran_;
  bool is_substituting_ = false;
};

}  // namespace ingot
