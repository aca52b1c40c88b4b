#include "ir/nan_code.h"

#include "base/error.h"

namespace ingot {

void refuse_to_quantize_nan() {
  invalid("a NaN cannot be quantized to integers; look for NaN or infinity in the model's inputs");
}

}  // namespace ingot
