// Refuses samples from which no sound model can come.
#pragma once

#include "pipeline/quantize/samples.h"
#include "pipeline/verify/accuracy.h"

namespace ingot {

/// Raises Invalid if pictures go to a float input, and neither the options nor the model say on
/// which scale. On the wrong one both models are useless alike, so no comparison would show it.
void require_stated_scale(const Dataset& data, const ImageOptions& images);

/// Raises Invalid if all rows are the same, or the only one is flat.
void require_varied(const SampleList& samples);

/// Raises Invalid if the original does no better on the labels than guessing would.
void require_better_than_chance(const Accuracy& accuracy);

}  // namespace ingot
