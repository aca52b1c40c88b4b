#include "ir/ops/fused/rotary.h"

#include "ir/ops/one_way_broadcast.h"

namespace ingot {
namespace {

/// Gives own * cosines + sign * other * sines.
void turn_half(const float* own, const float* other, const float* cosines, const float* sines,
               float sign, std::span<float> result) {
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = (own[i] * cosines[i]) + (sign * other[i] * sines[i]);
}

}  // namespace

Types FusedRotary::infer(const Operands& in) const {
  require(view.layout == HeadLayout::Joined && view.size % 2 == 0,
          "the heads must be joined, and have an even size");
  Dims shape = stored_dims(HeadLayout::Joined, view.dims(in.dims(0)));
  for (const std::size_t slot : {kCosines, kSines}) {
    in.require_element(slot, {ElementType::F32});
    in.require_rank(slot, 3);
  }
  for (std::size_t axis = 0; axis < 3; ++axis)
    unify(in.dims(kCosines)[axis], in.dims(kSines)[axis], "the sizes of the cosines and sines");
  const Dim& width = in.dims(kCosines).back();
  require(!differ(width, view.size) || !differ(width, view.size / 2),
          "{} cosines do not fit heads of {}", width, view.size);
  require_broadcasts_to(in.dims(kCosines), {shape[0], shape[1], width}, "the table of cosines");
  return {{ElementType::F32, shape}};
}

void FusedRotary::turn(Inputs in, std::int64_t first, std::int64_t last, Tensor& result) const {
  const Extents& shape = in[0].shape();
  const Extents& angles = in[kCosines].shape();
  const std::int64_t half = view.size / 2;
  const std::int64_t second = angles[2] - half;
  for (std::int64_t token = first; token < last; ++token) {
    const std::int64_t row =
        (token / shape[1] % angles[0] * angles[1]) + (token % shape[1] % angles[1]);
    const float* cosines = &in[kCosines].bits<float>()[row * angles[2]];
    const float* sines = &in[kSines].bits<float>()[row * angles[2]];
    for (std::int64_t head = 0; head < view.heads; ++head) {
      const float* from =
          &in[0].bits<float>()[(token * shape[2]) + view.offset + (head * view.stride)];
      const std::span to = result.mutable_bits<float>().subspan(
          ((token * view.heads) + head) * view.size, view.size);
      turn_half(from, from + half, cosines, sines, -1, to.first(half));
      turn_half(from + half, from, cosines + second, sines + second, 1, to.last(half));
    }
  }
}

void FusedRotary::evaluate(Inputs in, Outputs out) const {
  turn(in, 0, element_count(in[0].shape(), 0, 2), out[0]);
}

}  // namespace ingot
