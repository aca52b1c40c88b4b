#include "ir/strided_copy.h"

#include "ir/dispatch.h"
#include "ir/strided_walk.h"

namespace ingot {

void strided_copy(const Tensor& source, std::int64_t offset, const Extents& strides,
                  const Extents& extents, Tensor& target) {
  require(source.type() == target.type() && element_count(extents) == target.size(),
          "cannot fill {} from {}", target, source);
  if (target.size() == 0) return;
  const StridedWalk walk(extents, strides);
  const std::int64_t length = walk.extents.back();
  const std::int64_t step = walk.strides.back();
  dispatch_width(source.type(), [&]<class T>() {
    T* out = target.mutable_bits<T>().data();
    for_each_index(std::span(walk.extents).first(walk.extents.size() - 1), [&](const Extents& row) {
      const T* in = source.bits<T>().data() + offset + offset_of(row, walk.strides);
      if (step == 1) {
        std::copy_n(in, length, out);
      } else {
        for (std::int64_t i = 0; i < length; ++i) out[i] = in[i * step];
      }
      out += length;
    });
  });
}

void transpose_into(const Tensor& source, const Permutation& permutation, Tensor& target) {
  strided_copy(source, 0, permute(strides_of(source.shape()), permutation),
               permute(source.shape(), permutation), target);
}

Tensor transposed(const Tensor& source, const Permutation& permutation) {
  Tensor target = Tensor::uninitialized(source.type(), permute(source.shape(), permutation));
  transpose_into(source, permutation, target);
  return target;
}

void broadcast_into(const Tensor& source, Tensor& target) {
  strided_copy(source, 0, broadcast_strides(source.shape(), target.shape()), target.shape(),
               target);
}

Tensor broadcasted(const Tensor& source, const Extents& shape) {
  if (source.shape() == shape) return source;
  Tensor target = Tensor::uninitialized(source.type(), shape);
  broadcast_into(source, target);
  return target;
}

}  // namespace ingot
