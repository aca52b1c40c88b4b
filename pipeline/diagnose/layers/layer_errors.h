// Where in a model its difference from the original arises, in the names of the user's nodes.
//
// A value of the candidate that holds a tensor of the original is that tensor's twin. A layer is
// the stretch of nodes from some twins to the next. docs/diagnosis.md explains the figures.
#pragma once

#include "pipeline/data/dataset.h"
#include "pipeline/job.h"
#include "runtime/session.h"

namespace ingot {

struct LayerError {
  /// The one of `nodes` that does most of the work, and its operator in the original.
  std::string name;
  std::string op;
  /// The user's ONNX nodes that the layer stands for, in the order in which they run.
  std::vector<std::string> nodes;
  /// Of the layer's result in the original.
  std::string tensor;
  /// What the candidate computes it in, as in "f32" and "int8".
  std::string precision;
  /// As in "int8" and "int4", if its weights are quantized.
  std::optional<std::string> weights;
  /// Its place among the layers in the original's order, from 0.
  std::size_t position = 0;
  /// Of its result when it is fed the original's inputs, and in a run of the whole candidate. Equal
  /// results have `kExactSqnr`; another shape, or NaN or infinity on one side, has its negative.
  double own_sqnr_db = 0;
  double accumulated_sqnr_db = 0;
};

struct LayerErrors {
  /// By their own error, worst first.
  std::vector<LayerError> layers;
  /// How many samples were measured, and of how many.
  std::size_t samples = 0;
  std::size_t available_samples = 0;
};

/// Samples that suit the candidate, read one at a time.
struct SampleSeries {
  std::size_t size = 0;
  std::function<Sample(std::size_t index)> read;
};

/// These refer to their argument.
SampleSeries list_of(const Dataset& data);
SampleSeries list_of(std::span<const Sample> samples);

struct LayerOptions {
  /// With these, each model carries its own state, and own errors start from the original's.
  StateLinks state;
  /// By default 16, spread over the list, or the first 256 of a stream.
  std::optional<std::size_t> max_samples;
  /// The index of a sample that takes the place of its neighbour among those spread over the list.
  std::optional<std::size_t> wanted_sample;
  KernelChoice original_kernels = KernelChoice::LibraryOnly;
};

/// `original` is as imported, or specialized. The models must have the same inputs and outputs,
/// apart from inputs that the candidate has frozen. Holds the tensors of one sample at a time.
LayerErrors measure_layers(const Model& original, const Model& candidate,
                           const SampleSeries& samples, const LayerOptions& options,
                           const JobContext& context);

}  // namespace ingot
