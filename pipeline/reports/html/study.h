// All that the page shows beyond the job's own result, measured after the job is over.
#pragma once

#include "pipeline/bench.h"
#include "pipeline/diagnose/layers/layer_errors.h"
#include "pipeline/quantize/timing.h"
#include "pipeline/reports/html/activations.h"
#include "pipeline/reports/html/exhibits.h"

namespace ingot {

struct FloatLayer {
  std::string name;
  std::string reason;
  /// Of all layers' multiply-adds. Only the quantizer knows it.
  std::optional<double> work_share;
};

struct StudySubject {
  /// As imported, or specialized. Absent if the reference is stored outputs.
  std::optional<Model> original;
  Model model;
  /// Inputs are generated if the path is empty.
  DataOptions data;
  OutputKinds kinds;
  InputSizes sizes;

  /// What the job has measured already.
  std::optional<LayerErrors> errors;
  const Profile* calibration = nullptr;
  /// By default those that the model records.
  std::optional<std::vector<FloatLayer>> float_layers;
  /// By layer: the worst output's SQNR with that layer alone quantized.
  std::map<std::string, double> harms;
};

/// A result, or why there is none.
template <class T>
struct Measured {
  std::optional<T> result;
  std::string obstacle;
};

/// What cannot be measured, as when the model refuses a sample, is left out with its reason.
struct Study {
  Study(StudySubject subject, const JobContext& context);

  /// They own the graphs that the drawings and histograms point into.
  std::optional<Runner> original_runner;
  std::optional<Runner> runner;
  std::optional<DrawnGraph> original;
  DrawnGraph model;

  bool is_generated;
  bool is_quantized = false;
  Measured<LayerErrors> errors;
  Measured<BenchResult> times;
  /// Beside the original, optimized, if only the model is quantized.
  std::optional<Timing> speed;
  std::size_t sample_count = 0;
  std::vector<Exhibition> exhibitions;
  /// Those that saw values. A node refers to them by their place.
  Measured<std::vector<ActivationHistogram>> histograms;
  /// Of the samples that were run for them.
  std::int64_t histogram_rows = 0;
  std::vector<FloatLayer> float_layers;
  std::map<std::string, double> harms;
};

}  // namespace ingot
