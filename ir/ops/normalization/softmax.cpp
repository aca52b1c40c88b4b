#include "ir/ops/normalization/softmax.h"

#include <cmath>

#include "ir/dispatch.h"

namespace ingot {
namespace {

template <class T>
void normalize_line(SoftmaxKind kind, const T* x, T* y, std::int64_t size, std::int64_t stride) {
  std::int64_t largest = 0;
  for (std::int64_t i = 1; i < size; ++i) {
    if (x[i * stride] > x[largest * stride]) largest = i;
  }
  const auto shifted = [&](std::int64_t i) {
    return static_cast<double>(x[i * stride]) - x[largest * stride];
  };
  double sum = 0;
  for (std::int64_t i = 0; i < size; ++i) sum += std::exp(shifted(i));
  for (std::int64_t i = 0; i < size; ++i) {
    if (kind == SoftmaxKind::Hardmax) {
      y[i * stride] = i == largest ? 1 : 0;
    } else if (kind == SoftmaxKind::LogSoftmax) {
      y[i * stride] = static_cast<T>(shifted(i) - std::log(sum));
    } else {
      y[i * stride] = static_cast<T>(std::exp(shifted(i)) / sum);
    }
  }
}

}  // namespace

template <SoftmaxKind Kind>
Types SoftmaxFamily<Kind>::infer(const Operands& in) const {
  normalize_axis(axis, in.rank(0));
  return {in.like(0)};
}

template <SoftmaxKind Kind>
void SoftmaxFamily<Kind>::evaluate(Inputs in, Outputs out) const {
  const AxisSplit split(in[0].shape(), normalize_axis(axis, in[0].rank()));
  dispatch_floats(in[0].type(), [&]<class T>() {
    const T* x = in[0].values<T>().data();
    T* y = out[0].mutable_values<T>().data();
    for (std::int64_t outer = 0; outer < split.outer; ++outer) {
      for (std::int64_t inner = 0; inner < split.inner; ++inner) {
        const std::int64_t start = (outer * split.size * split.inner) + inner;
        normalize_line(Kind, x + start, y + start, split.size, split.inner);
      }
    }
  });
}

template struct SoftmaxFamily<SoftmaxKind::Softmax>;
template struct SoftmaxFamily<SoftmaxKind::LogSoftmax>;
template struct SoftmaxFamily<SoftmaxKind::Hardmax>;

}  // namespace ingot
