#include "ir/ops/linear/matmul.h"

#include <cmath>

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/dispatch.h"
#include "ir/ops/one_way_broadcast.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

/// The axes in front of the last two.
template <class Shape>
Shape batch_of(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<std::int64_t>(2, std::ssize(shape))};
}

/// Adds up whole rows of `b`, so that every matrix is read in the order in which it is stored.
template <class T, class Sum>
void add_product(const T* a, const T* b, Sum* sums, std::int64_t rows, std::int64_t depth,
                 std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    StopScope::check();
    Sum* line = sums + (row * columns);
    for (std::int64_t k = 0; k < depth; ++k) {
      const Sum factor = a[(row * depth) + k];
      const T* b_line = b + (k * columns);
      for (std::int64_t j = 0; j < columns; ++j) line[j] += factor * b_line[j];
    }
  }
}

/// The product, which must not be empty, before it is narrowed: as f64, or as i64 for integers.
Tensor wide_product(const Tensor& a, const Tensor& b, const Extents& shape) {
  const bool is_float = kFloats.contains(a.type());
  Tensor sums = Tensor::zeros(is_float ? ElementType::F64 : ElementType::I64, shape);
  const std::int64_t rows = a.rank() > 1 ? a.shape()[a.rank() - 2] : 1;
  const std::int64_t depth = a.shape().back();
  const std::int64_t columns = b.rank() > 1 ? b.shape().back() : 1;
  const Extents batch(shape.begin(), shape.begin() + std::max({a.rank(), b.rank(), 2L}) - 2);
  const Extents a_strides = broadcast_strides(batch_of(a.shape()), batch);
  const Extents b_strides = broadcast_strides(batch_of(b.shape()), batch);

  // Unsigned sums wrap, and have the same bits as signed ones.
  const ElementType type = is_float ? a.type() : ElementType::U64;
  const Tensor left = convert(a, type);
  const Tensor right = convert(b, type);
  dispatch<float, double, std::uint64_t>(type, [&]<class T>() {
    using Sum = std::conditional_t<std::is_integral_v<T>, T, double>;
    Sum* matrix = sums.mutable_bits<Sum>().data();
    for_each_index(batch, [&](const Extents& index) {
      add_product(left.values<T>().data() + (offset_of(index, a_strides) * rows * depth),
                  right.values<T>().data() + (offset_of(index, b_strides) * depth * columns),
                  matrix, rows, depth, columns);
      matrix += rows * columns;
    });
  });
  return sums;
}

bool is_whole(float factor) {
  constexpr float kInt64Limit = 0x1p63F;
  return std::trunc(factor) == factor && std::abs(factor) < kInt64Limit;
}

/// Makes `y` alpha * y + beta * c, for tensors whose bits are T. A null `c` is zero.
template <class T>
void scale_and_add(T alpha, Tensor& y, T beta, const Tensor* c) {
  const std::span<T> values = y.mutable_bits<T>();
  for (T& value : values) value *= alpha;
  if (c == nullptr) return;
  const Tensor addend = broadcasted(convert(*c, y.type()), y.shape());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += beta * addend.bits<T>()[i];
}

Dims matrix_dims(const Operands& in, std::size_t i, bool transposed) {
  if (!in.ranked(i)) return Dims(2);
  in.require_rank(i, 2);
  return transposed ? permute(in.dims(i), {1, 0}) : in.dims(i);
}

}  // namespace

Dims matmul_shape(const Dims& a, const Dims& b) {
  require(!a.empty() && !b.empty(), "a scalar has no matrix product, but the shapes are {} and {}",
          a, b);
  require(!differ(a.back(), b[b.size() > 1 ? b.size() - 2 : 0]),
          "the inner sizes of {} and {} must agree", a, b);
  Dims shape = broadcast(batch_of(a), batch_of(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Types MatMul::infer(const Operands& in) const {
  in.require_same_element();
  return {{in.element(0), matmul_shape(in.dims(0), in.dims(1))}};
}

void MatMul::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() > 0) convert_into(wide_product(in[0], in[1], out[0].shape()), out[0]);
}

Dim MatMul::multiply_adds(const Operands& in) const {
  if (!in.ranked(0) || !in.ranked(1)) return {};
  return product(matmul_shape(in.dims(0), in.dims(1))) * in.dims(0).back();
}

Types Gemm::infer(const Operands& in) const {
  in.require_same_element();
  const Dims shape = matmul_shape(matrix_dims(in, 0, trans_a), matrix_dims(in, 1, trans_b));
  if (in.has(2) && in.ranked(2)) require_broadcasts_to(in.dims(2), shape, "C");
  return {{in.element(0), shape}};
}

void Gemm::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  Tensor y = wide_product(trans_a ? transposed(in[0], {1, 0}) : in[0],
                          trans_b ? transposed(in[1], {1, 0}) : in[1], out[0].shape());
  const Tensor* c = in.has(2) && beta != 0 ? &in[2] : nullptr;
  if (y.type() == ElementType::I64 && is_whole(alpha) && is_whole(beta)) {
    scale_and_add<std::uint64_t>(static_cast<std::int64_t>(alpha), y,
                                 static_cast<std::int64_t>(beta), c);
  } else {
    if (y.type() == ElementType::I64) y = convert(convert(y, in[0].type()), ElementType::F64);
    scale_and_add<double>(alpha, y, beta, c);
  }
  convert_into(y, out[0]);
}

Dim Gemm::multiply_adds(const Operands& in) const {
  return matrix_dims(in, 0, trans_a)[0] * product(matrix_dims(in, 1, trans_b));
}

}  // namespace ingot
