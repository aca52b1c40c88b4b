#include "runtime/kernels/recurrent/packed_operand.h"

#include "ir/dispatch.h"
#include "runtime/kernels/recurrent/panel_product.h"

namespace ingot {

PackedOperand::PackedOperand(const KernelRequest& request, std::size_t slot, std::int64_t blocks,
                             std::int64_t rows, std::int64_t depth)
    : slot_(slot),
      rows_(rows),
      depth_(depth),
      block_size_(ceil_divide(rows, panel_lanes()) * panel_lanes() * depth) {
  const ElementType type = request.in.has(slot) ? request.in.element(slot) : ElementType::F32;
  const auto zeros = [&] { return Tensor::zeros(type, {blocks, block_size_}); };
  const Tensor* source = request.in.constant(slot);
  if (source == nullptr) {
    own_ = zeros();
    return;
  }
  const std::string form = formatted("panels {} {} {} {}", panel_lanes(), blocks, rows, depth);
  constant_ = request.weights.get(*source, form, [&] {
    Tensor packed = zeros();
    pack(*source, packed);
    return packed;
  });
}

void PackedOperand::refresh(Inputs in) {
  if (!constant_ && in.has(slot_)) pack(in[slot_], own_);
}

void PackedOperand::pack(const Tensor& source, Tensor& packed) const {
  dispatch<float, std::int8_t>(source.type(), [&]<class T>() { pack_as<T>(source, packed); });
}

template <class T>
void PackedOperand::pack_as(const Tensor& source, Tensor& packed) const {
  const std::int64_t width = panel_lanes();
  const T* from = source.values<T>().data();
  T* panel = packed.mutable_values<T>().data();
  for (std::int64_t block = 0; block < packed.shape()[0]; ++block) {
    for (std::int64_t first = 0; first < rows_; first += width, panel += width * depth_) {
      for (std::int64_t lane = 0; lane < std::min(width, rows_ - first); ++lane, from += depth_) {
        for (std::int64_t k = 0; k < depth_; ++k) panel[(k * width) + lane] = from[k];
      }
    }
  }
}

}  // namespace ingot
