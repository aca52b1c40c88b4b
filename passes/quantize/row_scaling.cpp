#include "passes/quantize/row_scaling.h"

#include <numeric>

#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/reduction/reduce.h"

namespace ingot {
namespace {

/// Far below any signal, and far enough above the subnormals for products with it to stay fast.
constexpr float kSmallestRowScale = 1e-20F;

/// Counted from the front where possible, since ONNX Runtime misreads negative axes of empty data.
Extents row_axes(const Value& data, std::int64_t first_axis) {
  require(data.type.shape || first_axis < 0, "rows from axis {} on need data of known rank",
          first_axis);
  const std::int64_t end = data.type.shape ? std::ssize(*data.type.shape) : 0;
  const std::int64_t first = data.type.shape ? normalize_axis(first_axis, end) : first_axis;
  Extents axes(end - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace

ScaledRows quantize_rows(Graph& graph, Value* data, std::int64_t first_axis,
                         std::uint8_t zero_point, const Node* before) {
  const auto add = [&](Operator op, std::vector<Value*> inputs) {
    return graph.add_node({std::move(op), std::move(inputs)}, before).output();
  };
  const auto number = [&](float value) { return graph.add_constant(Tensor::scalar(value)); };
  Value* axes = graph.add_constant(Tensor::vector(row_axes(*data, first_axis)));

  std::vector<Value*> bounds;
  const auto reach = [&](Operator extreme, int steps) {
    if (steps == 0) return;
    Value* value = add(std::move(extreme), {data, axes});
    bounds.push_back(add(Mul{}, {value, number(1 / static_cast<float>(steps))}));
  };
  reach(ReduceMax{}, UINT8_MAX - zero_point);
  reach(ReduceMin{}, -zero_point);
  bounds.push_back(number(kSmallestRowScale));
  Value* scale = add(Max{}, bounds);

  Value* one = number(1);
  Value* zero = graph.add_constant(Tensor::scalar(zero_point));
  Value* codes = add(QuantizeLinear{}, {add(Div{}, {data, scale}), one, zero});
  if (!data->origin.tensor.empty()) codes->origin.tensor = data->origin.tensor + "/codes";
  return {add(DequantizeLinear{}, {codes, one, zero}), scale};
}

}  // namespace ingot
