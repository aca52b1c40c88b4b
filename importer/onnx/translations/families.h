// The translations for each folder of ir/ops/, and for Attention, which has no operator.
#pragma once

#include "importer/onnx/translation.h"

namespace ingot {

Translations attention_translations();
Translations control_translations();
Translations convolution_translations();
Translations elementwise_translations();
Translations indexing_translations();
Translations linear_translations();
Translations microsoft_translations();
Translations normalization_translations();
Translations quantization_translations();
Translations recurrent_translations();
Translations reduction_translations();
Translations shape_translations();
Translations signal_translations();
Translations vision_translations();

}  // namespace ingot
