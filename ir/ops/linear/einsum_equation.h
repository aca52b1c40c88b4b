// The equation of an Einsum, with a label for every axis.
#pragma once

#include <string_view>

#include "ir/dim.h"

namespace ingot {

/// Numbers from zero up. Axes with one label share an index.
using Labels = std::vector<std::int64_t>;

struct EinsumEquation {
  /// Raises Invalid if the text is no equation, or certainly does not fit the operands' shapes.
  /// As in NumPy, ellipses broadcast, and so does an axis of size one against another operand's.
  EinsumEquation(std::string_view text, const std::vector<Dims>& shapes);

  std::vector<Labels> inputs;
  /// Always 0, 1, 2 and so on. The remaining labels are summed over.
  Labels output;
  /// By label.
  Dims sizes;

  /// For each label, the step that it takes through an input of this shape.
  Extents strides(std::size_t input, const Extents& shape) const;
};

/// The roles of labels when two operands are multiplied as batches of matrices, and only the labels
/// `kept` are needed afterwards. Each label has one role.
struct ProductLabels {
  ProductLabels(const Labels& left, const Labels& right, const Labels& kept);

  Labels batch;    ///< In both, and kept.
  Labels rows;     ///< Only on the left, and kept.
  Labels summed;   ///< Not kept.
  Labels columns;  ///< Only on the right, and kept.
};

Labels joined(Labels first, const Labels& second, const Labels& third = {});

/// Where each of the labels `wanted` first stands in `labels`.
Permutation positions_in(const Labels& labels, const Labels& wanted);

}  // namespace ingot
