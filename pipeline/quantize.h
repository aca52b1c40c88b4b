// ONNX model to int8 .ingot file or QDQ graph: `optimize_model` with calibration in between.
#pragma once

#include "passes/quantize/quantize.h"
#include "pipeline/optimize.h"
#include "pipeline/verify/verdict.h"

namespace ingot {

struct QuantizeRequest {
  OptimizeRequest optimize;
  std::filesystem::path data;
  StateLinks state;
};

struct QuantizeResult {
  OptimizeResult optimize;
  QuantizeReport layers;
  std::int64_t calibration_samples = 0;
  /// Against the original, on the first of the calibration samples.
  std::vector<OutputVerdict> outputs;
  std::int64_t compared_samples = 0;
  /// That nothing was quantized, or that an output's fidelity is poor.
  std::vector<std::string> warnings;
};

/// After an error there is no output file.
QuantizeResult quantize_model(const QuantizeRequest& request, const JobContext& context);

}  // namespace ingot
