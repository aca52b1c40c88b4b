// Runs samples through a float model and shows chosen tensors as they are computed.
#pragma once

#include "pipeline/job.h"
#include "pipeline/quantize/samples.h"

namespace ingot {

/// The tensor is valid only during the call.
using TensorWatcher = std::function<void(const std::string& name, const Tensor& tensor)>;

/// `names` are those of f32 values, in subgraphs too, of a model that went through
/// `prepare_layers`. Returns the rows that ran. Raises Invalid for NaN in a sample.
std::int64_t watch_tensors(const Model& model, const std::set<std::string>& names,
                           const SampleList& samples, const TensorWatcher& watcher,
                           std::string_view activity, const JobContext& context);

}  // namespace ingot
