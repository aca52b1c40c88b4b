// Pieces that several motifs use. Where the builder slips, they get a detail wrong.
#pragma once

#include "tests/random_graphs/builder.h"

namespace ingot::test {

/// An axis of x, counted from either end.
std::int64_t any_axis(Builder& b, const Value* x);
/// Some axes of x in any order, at least one.
Extents some_axes(Builder& b, const Value* x);

/// A constant with one element. A slip changes the number or gives it a high rank.
Value* number(Builder& b, double value);
/// x itself. A slip gives another value of its shape.
Value* same(Builder& b, Value* x);

/// These take their operands in either order.
Value* plus(Builder& b, Value* x, Value* y);
Value* times(Builder& b, Value* x, Value* y);
/// Multiplies the factors in any order and grouping.
Value* product_of(Builder& b, Values factors);
/// A slip swaps the operands.
Value* ordered(Builder& b, std::string_view op, Value* x, Value* y);
/// As a Mul or as a Div.
Value* scaled(Builder& b, Value* x, double factor);

/// Weights that vary along one axis of x. A slip picks another.
Value* along_axis(Builder& b, const Value* x, std::int64_t axis, Range range = {});
/// A constant, an input or an earlier value that broadcasts with x, and may enlarge it.
Value* partner(Builder& b, Value* x, Range range = {}, ElementType type = ElementType::F32);

Value* activation(Builder& b, Value* x);
Value* arithmetic(Builder& b, Value* x);
Value* batch_norm(Builder& b, Value* x);
/// MatMul with weights, and mostly a bias.
Value* linear(Builder& b, Value* x, std::int64_t width);

Value* cast(Builder& b, Value* x, ElementType type);
Value* transpose(Builder& b, Value* x, const Permutation& order);
Value* reduce(Builder& b, std::string_view op, Value* x, const Extents& axes, bool keeps = true);
Value* slice(Builder& b, Value* x, std::int64_t axis);
Value* gather(Builder& b, Value* x, std::int64_t axis);
/// The size of an axis as a vector of one element, computed as exporters do.
Value* size_of(Builder& b, Value* x, std::int64_t axis);

}  // namespace ingot::test
