#include "passes/quantize/weights/matrix.h"

#include "ir/strided_copy.h"

namespace ingot {

WeightMatrix WeightMatrix::of(const Layer& layer, std::size_t slot) {
  const Tensor& weights = *layer.node->input(slot)->constant();
  const Permutation order = layer.weight_order();
  const Tensor ordered = std::ranges::is_sorted(order) ? weights : transposed(weights, order);
  const std::int64_t rows = ordered.shape().front();
  return {ordered.reshaped({rows, ordered.size() / rows}), ordered.shape().back(),
          layer.kind == LayerKind::Convolution ? layer.groups() : 1};
}

std::vector<std::int64_t> WeightMatrix::some_rows(std::int64_t count) const {
  std::vector<std::int64_t> chosen(std::min(count, rows()));
  for (std::int64_t i = 0; i < std::ssize(chosen); ++i) chosen[i] = i * rows() / std::ssize(chosen);
  return chosen;
}

Tensor in_weight_shape(const Tensor& matrix, const Layer& layer, std::size_t slot) {
  const Permutation order = layer.weight_order();
  Extents shape = permute(layer.node->input(slot)->constant()->shape(), order);
  // Scales in blocks are fewer than the weights.
  shape.back() = matrix.size() / element_count(shape, 0, std::ssize(shape) - 1);
  return transposed(matrix.reshaped(shape), inverse(order));
}

}  // namespace ingot
