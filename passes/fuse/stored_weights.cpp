#include "passes/fuse/stored_weights.h"

#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

std::optional<StoredWeights> StoredWeights::of(const Value& weights) {
  const Node* node = weights.producer();
  const auto* op = node != nullptr ? node->op().as<DequantizeLinear>() : nullptr;
  if (op == nullptr || weights.type.element != ElementType::F32) return std::nullopt;
  const Operands in = node->operands();
  const Tensor* codes = in.constant(0);
  const Tensor* scales = in.constant(1);
  // In a body, a node whose shapes do not fit has an output of unknown rank.
  if (codes == nullptr || scales == nullptr || (in.has(2) && in.constant(2) == nullptr) ||
      !(kBytes | kTinyIntegers).contains(codes->type()) || scales->type() != ElementType::F32 ||
      codes->size() == 0 || !weights.type.shape) {
    return std::nullopt;
  }
  StoredWeights stored;
  stored.codes_ = *codes;
  stored.scales_ = scales->size() == 1 ? scales->reshaped({}) : *scales;
  const Extents& shape = stored.scales_.shape();
  stored.zero_points_ =
      in.has(2) ? in.constant(2)->reshaped(shape) : Tensor::zeros(codes->type(), shape);
  if (scales->size() > 1) {
    stored.axis_ = normalize_axis(op->axis, codes->rank());
    stored.block_size_ = op->block_size;
  }
  return stored;
}

std::optional<Tensor> StoredWeights::zero_points() const {
  Tensor values = as_signed(zero_points_);
  if (std::ranges::count(values.values<std::int8_t>(), 0) == values.size()) return std::nullopt;
  return values;
}

Tensor StoredWeights::as_signed(const Tensor& codes) {
  if (codes.type() == ElementType::I8) return codes;
  const bool is_unsigned = codes.type() == ElementType::U8 || codes.type() == ElementType::U4 ||
                           codes.type() == ElementType::U2;
  const unsigned middle =
      is_unsigned ? 1U << static_cast<unsigned>(bit_width(codes.type()) - 1) : 0;
  Tensor result = Tensor::uninitialized(ElementType::I8, codes.shape());
  std::ranges::transform(codes.bits<std::uint8_t>(), result.mutable_bits<std::uint8_t>().begin(),
                         [middle](std::uint8_t code) { return code - middle; });
  return result;
}

}  // namespace ingot
