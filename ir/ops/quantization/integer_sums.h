// What the reference kernels of the integer matrix products and convolutions have in common.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Where a product's two factors and their zero points are among a node's inputs.
struct FactorSlots {
  std::size_t data;
  std::size_t data_zero_point;
  std::size_t weights;
  std::size_t weights_zero_point;
};

/// For MatMulInteger and ConvInteger.
inline constexpr FactorSlots kIntegerSlots{0, 2, 1, 3};

/// For QLinearMatMul and QLinearConv, whose other inputs follow.
inline constexpr FactorSlots kQLinearSlots{0, 2, 3, 5};
inline constexpr std::size_t kQLinearDataScale = 1;
inline constexpr std::size_t kQLinearWeightsScale = 4;
inline constexpr std::size_t kQLinearOutputScale = 6;
inline constexpr std::size_t kQLinearOutputZeroPoint = 7;
inline constexpr std::size_t kQLinearBias = 8;

/// Raises Invalid unless both factors have one of these types, and their zero points the same.
void require_factor_types(const Operands& in, FactorSlots slots, TypeSet types);

/// Raises Invalid if the input is present and certainly has more or less than one element.
void require_single(const Operands& in, std::size_t slot);

/// The data and the weights, as the operands of their float twin.
Operands factors_of(const Operands& in, FactorSlots slots);

/// The codes less their zero points, which broadcast to them, as f64. Both are exact there.
Tensor centered(const Tensor& codes, const Tensor& zero_points);

/// Input `slot`, or a scalar zero if it is omitted.
Tensor input_or_zero(Inputs in, std::size_t slot);

/// A scale or zero point of a left matrix, so that a vector broadcasts along its rows.
Tensor per_row(const Tensor& parameter);

/// What takes a sum to steps of the output. The f32 arithmetic is that of ONNX Runtime, so that a
/// model gives the codes that it was checked with.
inline float requantization_factor(float data_scale, float weights_scale, float output_scale) {
  return data_scale * weights_scale / output_scale;
}

/// Fills the output of a QLinear operator from its f64 sums, to which both scales broadcast.
void requantize(Tensor sums, const Tensor& data_scale, const Tensor& weights_scale, Inputs in,
                Tensor& codes);

}  // namespace ingot
