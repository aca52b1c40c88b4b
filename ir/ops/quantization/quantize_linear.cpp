#include "ir/ops/quantization/quantize_linear.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/nan_code.h"
#include "ir/tiny_types.h"

namespace ingot {
namespace {

constexpr TypeSet kRealTypes = kHalfFloats | TypeSet{ElementType::F32};

void check_zero_point(const Dims& scale, const Dims& zero_point) {
  if (!differ(product(scale), 1) && !differ(product(zero_point), 1)) return;
  require(scale.size() == zero_point.size() &&
              std::ranges::equal(scale, zero_point, std::not_fn(differ)),
          "the scale {} and the zero point {} differ in shape", scale, zero_point);
}

void check_granularity(const Operands& in, std::int64_t axis, std::int64_t block_size) {
  require(block_size >= 0, "block_size is {}, but cannot be negative", block_size);
  if (!in.ranked(1)) return;
  const Dims& scale = in.dims(1);
  if (in.has(2) && in.ranked(2)) check_zero_point(scale, in.dims(2));
  if (!in.ranked(0) || !differ(product(scale), 1)) return;
  Dims expected = in.dims(0);
  Dim& along = expected[normalize_axis(axis, in.rank(0))];
  if (block_size > 0) {
    along = ceil_divide(along, block_size);
  } else {
    expected = Dims{along};
  }
  require(std::ranges::equal(scale, expected, std::not_fn(differ)),
          "the scale must be one number or have the shape {}, but has {}", expected, scale);
}

/// A scale or zero point as one number for the whole of the data, or one for each element.
std::vector<double> spread_parameter(const Tensor& parameter, const Extents& shape,
                                     std::int64_t axis, std::int64_t block_size) {
  std::vector<double> given = to_vector<double>(parameter);
  if (given.size() == 1) return given;
  const AxisSplit split(shape, normalize_axis(axis, std::ssize(shape)));
  const std::int64_t blocks = block_size > 0 ? ceil_divide(split.size, block_size) : 0;
  std::vector<double> each;
  each.reserve(element_count(shape));
  for_each_index(Extents{split.outer, split.size}, [&](const Extents& at) {
    if (block_size > 0) {
      const auto row = given.begin() + (((at[0] * blocks) + (at[1] / block_size)) * split.inner);
      each.insert(each.end(), row, row + split.inner);
    } else {
      each.insert(each.end(), split.inner, given[at[1]]);
    }
  });
  return each;
}

std::vector<double> spread_zero_point(Inputs in, std::int64_t axis, std::int64_t block_size) {
  return in.has(2) ? spread_parameter(in[2], in[0].shape(), axis, block_size) : std::vector{0.0};
}

double element_for(std::span<const double> spread_parameter, std::size_t i) {
  return spread_parameter[spread_parameter.size() == 1 ? 0 : i];
}

/// The values as `precision` holds them, in an f64 tensor.
Tensor rounded_to(const Tensor& source, ElementType precision) {
  return convert(convert(source, precision), ElementType::F64);
}

template <class Op>
std::optional<Operator> with_permuted_axis(Op op, const Permutation& permutation) {
  if (op.block_size > 0) return std::nullopt;
  const std::int64_t rank = std::ssize(permutation);
  // An axis out of range goes with a single scale, which ignores it.
  if (op.axis >= -rank && op.axis < rank) {
    op.axis = inverse(permutation)[normalize_axis(op.axis, rank)];
  }
  return op;
}

}  // namespace

void round_to_codes(Tensor steps, std::span<const double> zero_points, bool saturate,
                    Tensor& codes) {
  const std::span<double> values = steps.mutable_values<double>();
  if (kTinyFloats.contains(codes.type())) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += element_for(zero_points, i);
    encode_tiny_floats(steps, codes, {.saturate = saturate});
    return;
  }
  const bool is_signed =
      (kSignedIntegers | TypeSet{ElementType::I4, ElementType::I2}).contains(codes.type());
  const double count = std::ldexp(1.0, bit_width(codes.type()));
  const double lowest = is_signed ? -count / 2 : 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double code = std::rint(values[i]) + element_for(zero_points, i);
    if (std::isnan(code)) refuse_to_quantize_nan();
    values[i] = code > lowest ? std::min(code, lowest + count - 1) : lowest;
  }
  convert_into(steps, codes);
}

Types QuantizeLinear::infer(const Operands& in) const {
  in.require_element(1, kRealTypes | TypeSet{ElementType::I32, ElementType::F8E8M0});
  require(precision == ElementType::Undefined || kFloats.contains(precision),
          "precision is {}, but must be one of {}", precision, kFloats);
  check_granularity(in, axis, block_size);
  const ElementType implied = in.has(2) ? in.element(2) : ElementType::U8;
  const ElementType codes = output_dtype == ElementType::Undefined ? implied : output_dtype;
  require(!in.has(2) || codes == implied, "output_dtype is {}, but the zero point is {}", codes,
          implied);
  require(kQuantizedTypes.contains(codes), "cannot quantize to {}, only to {}", codes,
          kQuantizedTypes);
  return {Type{codes, in.type(0).shape}};
}

void QuantizeLinear::evaluate(Inputs in, Outputs out) const {
  ElementType division = precision == ElementType::Undefined ? in[1].type() : precision;
  if (!kFloats.contains(division)) division = ElementType::F64;
  const std::vector<double> scales =
      spread_parameter(convert(in[1], division), in[0].shape(), axis, block_size);
  Tensor steps = rounded_to(in[0], division);
  const std::span<double> values = steps.mutable_values<double>();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] /= element_for(scales, i);
  round_to_codes(rounded_to(steps, division), spread_zero_point(in, axis, block_size), saturate,
                 out[0]);
}

std::optional<Operator> QuantizeLinear::permuted(const Permutation& permutation) const {
  return with_permuted_axis(*this, permutation);
}

Types DequantizeLinear::infer(const Operands& in) const {
  in.require_element(1, kRealTypes | TypeSet{ElementType::F8E8M0});
  in.require_element(2, {in.element(0)});
  check_granularity(in, axis, block_size);
  const ElementType real = output_dtype == ElementType::Undefined ? in.element(1) : output_dtype;
  require(kRealTypes.contains(real), "output_dtype must be one of {}, but is {}", kRealTypes, real);
  return {Type{real, in.type(0).shape}};
}

void DequantizeLinear::evaluate(Inputs in, Outputs out) const {
  const std::vector<double> scales = spread_parameter(in[1], in[0].shape(), axis, block_size);
  const std::vector<double> zero_points = spread_zero_point(in, axis, block_size);
  Tensor reals = convert(in[0], ElementType::F64);
  const std::span<double> values = reals.mutable_values<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = (values[i] - element_for(zero_points, i)) * element_for(scales, i);
  }
  convert_into(reals, out[0]);
}

std::optional<Operator> DequantizeLinear::permuted(const Permutation& permutation) const {
  return with_permuted_axis(*this, permutation);
}

Types DynamicQuantizeLinear::infer(const Operands& in) {
  return {Type{ElementType::U8, in.type(0).shape}, Type{ElementType::F32, Dims{}},
          Type{ElementType::U8, Dims{}}};
}

void DynamicQuantizeLinear::choose_parameters(float least, float greatest, Outputs out) {
  constexpr float kSteps = 255;
  // ONNX's formula divides zero by zero for data that is all zero. Any scale is exact there.
  const float scale = greatest == least ? 1 : (greatest - least) / kSteps;
  out[1].mutable_values<float>()[0] = scale;
  round_to_codes(Tensor::scalar<double>(-least / scale), std::array{0.0}, true, out[2]);
}

void DynamicQuantizeLinear::evaluate(Inputs in, Outputs out) {
  float least = 0;
  float greatest = 0;
  for (const float value : in[0].values<float>()) {
    least = std::min(least, value);
    if (value > greatest || std::isnan(value)) greatest = value;
  }
  choose_parameters(least, greatest, out);
  const Datum scale = out[1];
  const Datum zero_point = out[2];
  QuantizeLinear{}.evaluate(Inputs(std::array{&in.datum(0), &scale, &zero_point}), out);
}

}  // namespace ingot
