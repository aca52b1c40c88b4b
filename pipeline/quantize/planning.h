// Makes the plan for a model, with the second look at the samples that recovery needs.
#pragma once

#include "passes/quantize/plan.h"
#include "pipeline/quantize/calibrate.h"

namespace ingot {

/// Equalizes the model, which went through `prepare_layers`, and updates the calibration to match.
/// That is null for a model that was not calibrated, and `samples` may be empty.
QuantizationPlan make_plan(Model& model, Calibration* calibration, const SampleList& samples,
                           const QuantizeOptions& options, const JobContext& context);

/// About what one float run on a row of the calibration data costs, in multiply-adds.
double work_per_row(Model& model, const Calibration& calibration);

}  // namespace ingot
