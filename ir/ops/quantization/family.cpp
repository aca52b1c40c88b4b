#include "ir/ops/families.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/registry.h"

namespace ingot {

void add_quantization_operators(Registry& registry) {
  registry.add<Cast, BitCast, QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear>();
  registry.add<MatMulInteger, QLinearMatMul, ConvInteger, QLinearConv>();
}

}  // namespace ingot
