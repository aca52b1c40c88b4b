#include "ir/ops/quantization/integer_matmul.h"

#include "ir/convert.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/one_way_broadcast.h"
#include "ir/ops/quantization/integer_sums.h"

namespace ingot {
namespace {

/// Checks a scale or zero point of the matrix in `matrix_slot`. It cannot vary along the sums.
void check_parameter(const Operands& in, std::size_t slot, std::size_t matrix_slot) {
  if (!in.has(slot) || !in.ranked(slot) || !in.ranked(matrix_slot)) return;
  Dims parameter = in.dims(slot);
  if (!differ(product(parameter), 1)) return;
  const bool is_left = matrix_slot == 0;
  if (is_left && parameter.size() == 1) parameter.emplace_back(1);
  Dims lines = in.dims(matrix_slot);
  require(lines.size() > 1, "input {} must be one number, but is {}", slot, in.type(slot));
  lines[lines.size() - (is_left ? 1 : 2)] = 1;
  require_broadcasts_to(parameter, lines, formatted("input {}", slot));
}

Type product_type(const Operands& in, FactorSlots slots, ElementType element) {
  check_parameter(in, slots.data_zero_point, slots.data);
  check_parameter(in, slots.weights_zero_point, slots.weights);
  if (!in.ranked(slots.data) || !in.ranked(slots.weights)) return {element};
  return {element, matmul_shape(in.dims(slots.data), in.dims(slots.weights))};
}

/// The sums in f64, with an axis of size one wherever a vector operand has left one out.
Tensor matrix_sums(Inputs in, FactorSlots slots) {
  Tensor a = centered(in[slots.data], per_row(input_or_zero(in, slots.data_zero_point)));
  Tensor b = centered(in[slots.weights], input_or_zero(in, slots.weights_zero_point));
  if (a.rank() == 1) a = a.reshaped({1, a.size()});
  if (b.rank() == 1) b = b.reshaped({b.size(), 1});
  const Dims shape = matmul_shape(to_dims(a.shape()), to_dims(b.shape()));
  const Datum left = a;
  const Datum right = b;
  Datum sums = Tensor::uninitialized(ElementType::F64, to_extents(shape).value());
  MatMul{}.evaluate(Inputs(std::array{&left, &right}), Outputs(std::array{&sums}));
  return sums.tensor();
}

}  // namespace

Types MatMulInteger::infer(const Operands& in) {
  require_factor_types(in, kIntegerSlots, kSignature.types);
  return {product_type(in, kIntegerSlots, ElementType::I32)};
}

void MatMulInteger::evaluate(Inputs in, Outputs out) {
  convert_into(matrix_sums(in, kIntegerSlots), out[0]);
}

Dim MatMulInteger::multiply_adds(const Operands& in) {
  return MatMul{}.multiply_adds(factors_of(in, kIntegerSlots));
}

Types QLinearMatMul::infer(const Operands& in) {
  require_factor_types(in, kQLinearSlots, kSignature.types);
  in.require_element(kQLinearOutputZeroPoint, kSignature.types);
  for (const std::size_t slot : {kQLinearDataScale, kQLinearWeightsScale, kQLinearOutputScale}) {
    in.require_element(slot, kHalfFloats | TypeSet{ElementType::F32});
  }
  check_parameter(in, kQLinearDataScale, kQLinearSlots.data);
  check_parameter(in, kQLinearWeightsScale, kQLinearSlots.weights);
  require_single(in, kQLinearOutputScale);
  require_single(in, kQLinearOutputZeroPoint);
  return {product_type(in, kQLinearSlots, in.element(kQLinearOutputZeroPoint))};
}

void QLinearMatMul::evaluate(Inputs in, Outputs out) {
  requantize(matrix_sums(in, kQLinearSlots), per_row(in[kQLinearDataScale]),
             in[kQLinearWeightsScale], in, out[0]);
}

Dim QLinearMatMul::multiply_adds(const Operands& in) {
  return MatMul{}.multiply_adds(factors_of(in, kQLinearSlots));
}

}  // namespace ingot
