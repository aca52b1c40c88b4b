// One function per folder of ir/ops/, which lists that folder's operators.
#pragma once

namespace ingot {

class Registry;

void add_control_operators(Registry& registry);
void add_convolution_operators(Registry& registry);
void add_elementwise_operators(Registry& registry);
void add_fused_operators(Registry& registry);
void add_indexing_operators(Registry& registry);
void add_linear_operators(Registry& registry);
void add_normalization_operators(Registry& registry);
void add_quantization_operators(Registry& registry);
void add_random_operators(Registry& registry);
void add_recurrent_operators(Registry& registry);
void add_reduction_operators(Registry& registry);
void add_shape_operators(Registry& registry);
void add_signal_operators(Registry& registry);
void add_vision_operators(Registry& registry);

}  // namespace ingot
