#include "ir/input_conversion.h"

#include <cmath>

#include "base/error.h"
#include "ir/convert.h"

namespace ingot {

Tensor convert_faithfully(const Tensor& tensor, ElementType type) {
  if (tensor.type() == type) return tensor;
  Tensor result = convert(tensor, type);
  const bool from_floats = (kFloats | kTinyFloats).contains(tensor.type());
  const bool may_round = from_floats && kFloats.contains(type);
  const Tensor before = convert(tensor, ElementType::F64);
  const Tensor after = convert(result, ElementType::F64);
  const auto agree = [&](double wanted, double got) {
    return may_round ? std::isfinite(wanted) == std::isfinite(got) : wanted == got;
  };
  const std::span<const double> values = before.values<double>();
  const auto changed = std::ranges::mismatch(values, after.values<double>(), agree).in1;
  if (changed != values.end()) {
    invalid("it needs {}, which cannot hold the value {} of the data {}", type, *changed, tensor);
  }
  // Doubles do not tell all 64-bit integers apart.
  require(from_floats || convert(result, tensor.type()) == tensor,
          "it needs {}, which cannot hold the large integers of the data {}", type, tensor);
  return result;
}

}  // namespace ingot
