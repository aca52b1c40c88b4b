// The passes of the fuse stage. They make the nodes of ir/ops/fused/.
#pragma once

#include "passes/rewrite/pass.h"

namespace ingot {

Pass expand_quantized_operators();
Pass expand_dynamic_layers();
Pass use_unsigned_activations();
Pass fuse_row_quantization();
Pass compute_only_what_is_read();
Pass repeat_window_masks();
Pass stack_attention();
Pass assume_decoder_sizes();
Pass assume_full_caches();
Pass fuse_rotary();
Pass fuse_attention();
Pass assume_sizes();
Pass absorb_attention_heads();
Pass merge_attention_projections();
Pass unwrap_matmuls();
Pass lower_layers();
Pass absorb_dequantization();
Pass quantize_conv_transposes();
Pass quantize_recurrent_layers();
Pass keep_weights_quantized();
Pass fuse_epilogues();
Pass start_elementwise_sweeps();
Pass hoist_activations();
Pass fuse_normalizations();
Pass fuse_normalized_quantization();
Pass start_chains();
Pass hoist_quantization();
Pass absorb_quantization();
Pass sweep_conversions();
Pass split_convolutions();
Pass join_tokens_and_pictures();
Pass use_channels_last();
Pass hoist_sweeps();
Pass fold_picture_tables();
Pass skip_padding();
Pass use_sixteen_bits(const SixteenBits& choice);

}  // namespace ingot
