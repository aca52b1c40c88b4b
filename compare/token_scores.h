// Tells scores for each token from other outputs with three axes, such as hidden states.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Whether the output has three axes, and is named as logits or comes from a Softmax along the last
/// axis or from a product with weights.
bool holds_token_scores(const GraphOutput& output);

}  // namespace ingot
