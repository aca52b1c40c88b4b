#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/conv_transpose.h"
#include "ir/ops/convolution/deform_conv.h"
#include "ir/ops/convolution/max_unpool.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/families.h"
#include "ir/registry.h"

namespace ingot {

void add_convolution_operators(Registry& registry) {
  registry.add<Conv>();
  registry.add<ConvTranspose, Col2Im, DeformConv, MaxUnpool>();
  registry.add<MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool>();
}

}  // namespace ingot
