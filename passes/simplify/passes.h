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
Pass inline_branches();
Pass simplify_captures();
Pass merge_casts();
Pass merge_clips();
Pass merge_slices_and_concats();
Pass fold_pads();
Pass simplify_matrix_products();
Pass cancel_transposes();
Pass unwrap_layers();
Pass fold_input_scales();
Pass recognize_splits();
Pass recognize_lookups();
Pass drop_subnormal_weights();
Pass recognize_row_scatters();
Pass convolve_before_upsampling();
Pass merge_linear_layers();

/// Dead code removal, for a pass that leaves the nodes it replaced behind.
void erase_unread_nodes(Graph& graph);

}  // namespace ingot
