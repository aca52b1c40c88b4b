// Dynamic quantization in standard ONNX: a static int8 layer on rows that are scaled at run time.
//
//   scale = Max(ReduceMax(x) * (1 / (255 - zero_point)), ReduceMin(x) * (-1 / zero_point), tiny)
//   steps = DequantizeLinear(QuantizeLinear(x / scale, 1, zero_point), 1, zero_point)
//   y     = Layer(steps, DequantizeLinear(weights)) * scale + bias
//
// A side of zero that has no codes has no term, and its values saturate.
#pragma once

#include "ir/graph.h"

namespace ingot {

struct ScaledRows {
  /// The data in whole multiples of its row's scale, as f32.
  Value* steps;
  /// One for each row, with the data's rank. It is positive, also for an empty or all-zero row.
  Value* scale;
};

/// Adds the first two lines in front of `before`. A row is all the axes from `first_axis` on
/// (negative counts from the end). Only a negative axis allows data of unknown rank.
ScaledRows quantize_rows(Graph& graph, Value* data, std::int64_t first_axis,
                         std::uint8_t zero_point, const Node* before);

}  // namespace ingot
