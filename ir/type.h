// What is known about a value before the graph runs.
#pragma once

#include <optional>

#include "ir/datum.h"
#include "ir/dim.h"

namespace ingot {

/// Contents are tracked for scalars and vectors up to this size: enough for any shape or padding.
inline constexpr std::int64_t kMaxTrackedElements = 32;

struct Type {
  ElementType element = ElementType::Undefined;

  /// Absent if even the rank is unknown. For a sequence, what all of its items have in common.
  std::optional<Dims> shape;

  /// The elements of a small integer or bool tensor, as far as they follow from shapes.
  std::optional<Dims> contents;

  bool is_sequence = false;
  bool is_optional = false;

  static Type of(const Tensor& tensor) { return {tensor.type(), to_dims(tensor.shape())}; }

  /// The exact type of a datum, in a place of the type `declared`.
  static Type of(const Datum& datum, const Type& declared);

  bool is_tensor() const { return !is_sequence && !is_optional; }

  /// The shape, if this is a tensor and every size is a number.
  std::optional<Extents> extents() const;

  /// The tensor itself, if `contents` gives every element as a number.
  std::optional<Tensor> known_tensor() const;

  /// The same kind of value, of which nothing else is known.
  Type unshaped() const { return {element, std::nullopt, std::nullopt, is_sequence, is_optional}; }

  /// Whether the datum has this element type, container, rank and every size that is a number.
  bool admits(const Datum& datum) const;
};

using Types = std::vector<Type>;

/// Whether no value can have both types.
bool contradict(const Type& a, const Type& b);

/// What holds whether a value has type `a` or `b`. Raises Invalid if they differ in kind.
Type either(const Type& a, const Type& b);

/// As in "f32[batch, 3]", "f32[...]" and "sequence<i64[?]>".
std::string to_string(const Type& type);

}  // namespace ingot
