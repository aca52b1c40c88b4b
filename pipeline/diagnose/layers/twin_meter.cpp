#include "pipeline/diagnose/layers/twin_meter.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

Tensor f32_copy(const Tensor& tensor) {
  Tensor copy = Tensor::uninitialized(ElementType::F32, tensor.shape());
  convert_into(tensor, copy);
  return copy;
}

Tensor decoded(const Tensor& tensor, const std::optional<Quantization>& codes) {
  if (!codes) return tensor;
  Tensor real = f32_copy(tensor);
  const auto zero_point = static_cast<float>(codes->zero_point);
  for (float& x : real.mutable_values<float>()) x = (x - zero_point) * codes->scale;
  return real;
}

Tensor encoded(const Tensor& real, const Quantization& codes, ElementType type) {
  const auto levels = static_cast<float>(1U << static_cast<unsigned>(bit_width(type)));
  const float least = type == ElementType::U8 || type == ElementType::U16 ? 0 : -levels / 2;
  const auto zero_point = static_cast<float>(codes.zero_point);
  Tensor steps = f32_copy(real);
  for (float& x : steps.mutable_values<float>()) {
    x = std::min(least + levels - 1, std::max(least, std::rint(x / codes.scale) + zero_point));
  }
  return steps;
}

/// Calls `visit(index, channel)` for each element.
template <class Visit>
void for_each_element(const Extents& shape, std::int64_t axis, const Visit& visit) {
  const AxisSplit split(shape, axis);
  std::size_t index = 0;
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t channel = 0; channel < split.size; ++channel) {
      for (std::int64_t inner = 0; inner < split.inner; ++inner) visit(index++, channel);
    }
  }
}

Tensor scaled(const Tensor& tensor, std::int64_t axis, const std::vector<float>& factors) {
  if (factors.empty() || std::ssize(factors) != tensor.shape()[axis]) return tensor;
  Tensor result = f32_copy(tensor);
  const std::span<float> values = result.mutable_values<float>();
  for_each_element(tensor.shape(), axis,
                   [&](std::size_t i, std::int64_t channel) { values[i] *= factors[channel]; });
  return result;
}

/// Adds to the sums of a least-squares fit along the axis. Returns the power that it accounts for.
double add_to_fit(const Tensor& expected, const Tensor& found, std::int64_t axis,
                  std::vector<double>& products, std::vector<double>& squares) {
  const std::vector<float> x = to_vector<float>(expected);
  const std::vector<float> y = to_vector<float>(found);
  products.resize(found.shape()[axis]);
  squares.resize(products.size());
  for_each_element(found.shape(), axis, [&](std::size_t i, std::int64_t channel) {
    products[channel] += static_cast<double>(x[i]) * y[i];
    squares[channel] += static_cast<double>(x[i]) * x[i];
  });
  double power = 0;
  for (std::size_t channel = 0; channel < products.size(); ++channel) {
    if (squares[channel] > 0) power += products[channel] * products[channel] / squares[channel];
  }
  return power;
}

/// Channels are axis 1 of a convolution's data, and the last axis of a product's.
std::int64_t best_fitting_axis(const Tensor& expected, const Tensor& found) {
  const auto power_along = [&](std::int64_t axis) {
    std::vector<double> products;
    std::vector<double> squares;
    return add_to_fit(expected, found, axis, products, squares);
  };
  const std::int64_t last = found.rank() - 1;
  return last > 1 && power_along(1) > power_along(last) ? 1 : last;
}

}  // namespace

void TwinMeter::expect(const Tensor& original) {
  const Tensor real = decoded(original, twin_.original_codes);
  const bool is_permuted = original.rank() > 1 && std::ssize(twin_.permutation) == original.rank();
  expected_ = is_permuted ? transposed(real, twin_.permutation) : real.owned();
  if (!twin_.has_unstated_scale && original.rank() > 1) {
    factors_ = twin_.channel_scale;
    axis_ = is_permuted ? inverse(twin_.permutation)[1] : 1;
  }
}

void TwinMeter::fit_factors(const Tensor& real) {
  if (products_.empty()) axis_ = best_fitting_axis(*expected_, real);
  add_to_fit(*expected_, real, axis_, products_, squares_);
  factors_.resize(products_.size());
  for (std::size_t channel = 0; channel < factors_.size(); ++channel) {
    factors_[channel] =
        squares_[channel] > 0 ? static_cast<float>(products_[channel] / squares_[channel]) : 1;
  }
}

void TwinMeter::add(const Tensor& found, ErrorPower& power) const {
  if (!expected_) return;
  if (!fits(found)) {
    power.add(*expected_, found);
    return;
  }
  std::vector<float> reciprocals = factors_;
  for (float& factor : reciprocals) factor = factor != 0 ? 1 / factor : 0;
  power.add(*expected_, scaled(decoded(found, twin_.candidate_codes), axis_, reciprocals));
}

void TwinMeter::add_own(const Tensor& found) {
  if (twin_.has_unstated_scale && fits(found) && found.rank() > 0) {
    fit_factors(decoded(found, twin_.candidate_codes));
  }
  add(found, own_);
}

void TwinMeter::add_accumulated(const Tensor& found) { add(found, accumulated_); }

void TwinMeter::substitute(Tensor& target) const {
  if (!fits(target)) return;
  const Tensor real = scaled(*expected_, axis_, factors_);
  const std::optional<Quantization>& codes = twin_.candidate_codes;
  convert_into(codes ? encoded(real, *codes, target.type()) : real, target);
}

}  // namespace ingot
