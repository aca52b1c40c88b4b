#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/families.h"
#include "ir/registry.h"

namespace ingot {

void add_convolution_operators(Registry& registry) {
  registry.add<Conv>();
  registry.add<MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool>();
}

}  // namespace ingot
