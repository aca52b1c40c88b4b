// The elementwise work that a fused node does to its result before writing it.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// A u8 value q stands for (q - zero_point) * scale.
struct Quantization {
  float scale = 1;
  std::int64_t zero_point = 0;

  /// Rounds to the nearest even step and saturates. Raises Invalid for NaN.
  std::uint8_t quantize(float real) const;
  float dequantize(std::uint8_t stored) const {
    return static_cast<float>(stored - zero_point) * scale;
  }

  /// Whether the scale is positive and finite, and the zero point fits u8.
  bool is_valid() const;

  bool operator==(const Quantization&) const = default;
};

/// Visits the attributes `<prefix>_scale` and `<prefix>_zero_point`, which come together or not at
/// all.
void visit_quantization(const std::string& prefix, const std::optional<Quantization>& field,
                        AttributeWriter& visit);
void visit_quantization(const std::string& prefix, std::optional<Quantization>& field,
                        AttributeReader& visit);

/// Raises Invalid unless the input is u8 with a quantization, or f32 without.
void require_activation(const Operands& in, std::size_t slot,
                        const std::optional<Quantization>& quantization);

/// The f32 values that a tensor stands for.
Tensor real_values(const Tensor& tensor, const std::optional<Quantization>& quantization);

struct EpilogueStep {
  /// What it makes of the value so far, `x`. The kinds from Add to PRelu have an operand `y`.
  enum class Kind {
    Activation,
    Add,
    Multiply,
    Subtract,      ///< x - y
    SubtractFrom,  ///< y - x
    Divide,        ///< x / y
    DivideInto,    ///< y / x
    Minimum,
    Maximum,
    PRelu,  ///< x * y below zero.
    Abs,
    Square,
    Sqrt,
    Reciprocal,
    Exp,
    Log,
    Erf,
    Softplus,
    Softsign,
  };

  Kind kind = Kind::Activation;
  Activation activation;
  /// The operand is the node's next one, with broadcasting. This is set if it is u8.
  std::optional<Quantization> operand;

  bool has_operand() const { return kind >= Kind::Add && kind <= Kind::PRelu; }

  /// Whether it is an activation, Add or Multiply.
  bool is_basic() const { return kind <= Kind::Multiply; }

  /// Whether a layer's kernel does it as it writes.
  bool suits_layers() const {
    return is_basic() || kind == Kind::PRelu || kind == Kind::Softplus || kind == Kind::Softsign;
  }

  /// The reference meaning. It carries NaN.
  double operator()(double x, double y = 0) const;
};

/// Steps in order, then quantization. Their operands are the node's last inputs.
struct Epilogue {
  std::vector<EpilogueStep> steps;
  std::optional<Quantization> output;

  static void fields(const Epilogue& self, AttributeWriter& visit);
  static void fields(Epilogue& self, AttributeReader& visit);

  bool empty() const { return steps.empty() && !output; }
  std::size_t operand_count() const;

  /// The node's output, given the shape of its result before the epilogue. So many inputs of the
  /// node's own may follow the operands.
  Type infer(std::optional<Dims> shape, const Operands& in, std::size_t first_operand,
             std::size_t later_inputs = 0) const;

  /// `result` holds floats of any width.
  void evaluate(const Tensor& result, Inputs in, std::size_t first_operand, Tensor& target) const;
};

}  // namespace ingot
