// Keeps padded tokens, on which no output depends, out of the statistics.
#pragma once

#include "pipeline/job.h"
#include "pipeline/quantize/samples.h"

namespace ingot {

/// The input of zeros and ones, [batch, sequence], at whose zeros the other inputs may be changed
/// with no change in any output. Empty if the samples show none.
std::string find_padding_mask(const Model& model, const SampleList& samples,
                              const JobContext& context);

/// Of a tensor with a row of channels for each token of the mask, the rows at its ones. Any other
/// tensor as it is.
Tensor without_padding(const Tensor& tensor, const Tensor& mask);

}  // namespace ingot
