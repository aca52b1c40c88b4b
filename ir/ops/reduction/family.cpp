#include "ir/ops/families.h"
#include "ir/ops/reduction/arg_extreme.h"
#include "ir/ops/reduction/cumulative.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/reduction/top_k.h"
#include "ir/registry.h"

namespace ingot {

void add_reduction_operators(Registry& registry) {
  registry.add<ReduceSum, ReduceMean, ReduceProd, ReduceMin, ReduceMax, ReduceL1, ReduceL2,
               ReduceSumSquare, ReduceLogSum, ReduceLogSumExp>();
  registry.add<ArgMax, ArgMin, CumSum, CumProd, TopK>();
}

}  // namespace ingot
