#include "runtime/kernels/recurrent/small_weights.h"

#include "ir/ops/fused/part.h"
#include "ir/ops/fused/recurrent.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

SmallWeights::SmallWeights(const Operands& in)
    : operands_(in.size()), output_count_(in.output_count()) {
  for (std::size_t slot = 0; slot < in.size(); ++slot) {
    if (in.has(slot)) operands_[slot] = {&in.type(slot), in.constant(slot)};
  }
  if (in.element(RecurrentOptions::kX) == ElementType::F32) {
    expand(RecurrentOptions::kW, FusedRecurrent::kWScale, w_);
  }
  expand(RecurrentOptions::kR, FusedRecurrent::kRScale, r_);
}

void SmallWeights::expand(std::size_t slot, std::size_t scale_slot, Expanded& place) {
  // 32 KiB of f32 in each direction.
  constexpr std::int64_t kMostWeights = 8192;
  const Tensor* codes = operands_[slot].constant;
  const Tensor* scales = operands_[scale_slot].constant;
  if (codes == nullptr || scales == nullptr || codes->size() > kMostWeights * codes->shape()[0])
    return;
  place.weights = evaluate_part(DequantizeLinear{}, {*codes, *scales});
  place.type = Type::of(place.weights);
  operands_[slot] = {&place.type, &place.weights};
}

}  // namespace ingot
