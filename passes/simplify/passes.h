// The passes of the simplify stage. They leave standard ONNX operators.
#pragma once

#include "passes/rewrite/pass.h"

namespace ingot {

Pass remove_dead_code();
Pass fold_constants();
Pass remove_identities();
Pass merge_duplicates();
Pass fold_shapes();
Pass remove_no_ops();
Pass recognize_activations();
Pass recognize_softmax();
Pass recognize_normalizations();
Pass complete_normalizations();
Pass widen_half_floats();
Pass simplify_reshapes();
Pass recognize_global_pooling();
Pass fold_batch_normalization();
Pass fold_scales_and_shifts();

}  // namespace ingot
