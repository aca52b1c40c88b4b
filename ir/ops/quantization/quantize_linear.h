// Linear quantization: real = (code - zero_point) * scale.
//
// The inputs are the data, the scale and an optional zero point of the scale's shape. One scale
// serves the whole tensor. A vector has one for each index of `axis`. With a `block_size`, the
// scale has the data's shape, except that each of its indices on `axis` serves that many.
#pragma once

#include "ir/operator.h"

namespace ingot {

inline constexpr TypeSet kBytes{ElementType::U8, ElementType::I8};
inline constexpr TypeSet kSignedFloat8s{ElementType::F8E4M3FN, ElementType::F8E4M3FNUZ,
                                        ElementType::F8E5M2, ElementType::F8E5M2FNUZ};
inline constexpr TypeSet kQuantizedTypes =
    kBytes | kSignedFloat8s | kTinyIntegers |
    TypeSet{ElementType::U16, ElementType::I16, ElementType::F4E2M1};

/// Integer codes round to nearest even and saturate. NaN has none, and raises Invalid.
struct QuantizeLinear {
  static constexpr std::string_view kName = "QuantizeLinear";
  static constexpr Signature kSignature{
      .inputs = {2, 3},
      .types = kHalfFloats | TypeSet{ElementType::F32, ElementType::I32},
      .traits = Trait::AnyRank};

  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  /// Matters only for float8 codes.
  bool saturate = true;
  /// Undefined stands for the zero point's type, or u8 without one.
  ElementType output_dtype = ElementType::Undefined;
  /// The type in which it divides. Undefined stands for the scale's.
  ElementType precision = ElementType::Undefined;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("block_size", self.block_size);
    visit("saturate", self.saturate);
    visit("output_dtype", self.output_dtype);
    visit("precision", self.precision);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const;
};

struct DequantizeLinear {
  static constexpr std::string_view kName = "DequantizeLinear";
  static constexpr Signature kSignature{.inputs = {2, 3},
                                        .types = kQuantizedTypes | TypeSet{ElementType::I32},
                                        .traits = Trait::Cheap | Trait::AnyRank};

  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  /// Undefined stands for the scale's type.
  ElementType output_dtype = ElementType::Undefined;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("block_size", self.block_size);
    visit("output_dtype", self.output_dtype);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const;
};

/// Quantizes to u8 over the range of the data. Its outputs are the codes, scale and zero point.
struct DynamicQuantizeLinear {
  static constexpr std::string_view kName = "DynamicQuantizeLinear";
  static constexpr Signature kSignature{
      .outputs = {3, 3}, .types = {ElementType::F32}, .traits = Trait::AnyRank};

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out);

  /// Writes outputs 1 and 2 for data in [least, greatest], which must include zero.
  static void choose_parameters(float least, float greatest, Outputs out);
};

/// Fills `codes` with f64 multiples of the scale, moved by the zero points and then saturated.
/// `zero_points` has one element, or one for each step.
void round_to_codes(Tensor steps, std::span<const double> zero_points, bool saturate,
                    Tensor& codes);

}  // namespace ingot
