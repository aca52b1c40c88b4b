// The facts about an operator that need no node: its arity, types and traits.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/element_type.h"

namespace ingot {

/// What passes and the runtime may assume of an operator, so that they need no lists of names.
enum class Trait : std::uint32_t {
  None = 0,
  /// Each output element depends only on the elements at its position in the broadcast inputs.
  Elementwise = 1U << 0U,
  /// The order of its inputs does not matter.
  Commutative = 1U << 1U,
  /// Its one output has the bytes of input 0, so the runtime makes it a view.
  Reshapes = 1U << 2U,
  /// Its outputs only repeat elements of `Node::data_inputs`, and it commutes with any
  /// non-decreasing function such as quantization.
  SelectsElements = 1U << 3U,
  /// It reads only the shape of its input.
  ReadsShapeOnly = 1U << 4U,
  /// So cheap that a rewrite may absorb it and still keep it for its other readers.
  Cheap = 1U << 5U,
  /// Never folded or merged: it is random, or its code is the user's.
  Opaque = 1U << 6U,
  /// It computes f16 and bf16 in f32: `evaluate` gets f32 inputs and outputs in their place.
  WidensHalf = 1U << 7U,
  /// `infer` copes with inputs of unknown rank. Without this it is not called for them, and every
  /// output gets input 0's element type and an unknown rank.
  AnyRank = 1U << 8U,
  /// Inputs may be sequences or optionals, and of unknown rank.
  Containers = 1U << 9U,
  /// Ingot's own node, which no ONNX file may name.
  Internal = 1U << 10U,
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

inline constexpr std::size_t kVariadic = SIZE_MAX;

struct Arity {
  std::size_t least = 1;
  std::size_t most = 1;

  constexpr bool is_variadic() const { return most == kVariadic; }
};

struct Signature {
  /// The first `least` inputs cannot be omitted.
  Arity inputs = {};
  Arity outputs = {};
  /// The element types of input 0, or of output 0 for an operator without inputs.
  TypeSet types = kAllTypes;
  Trait traits = Trait::None;
  /// The number of subgraphs.
  std::size_t bodies = 0;
  /// What it cannot do that ONNX allows, for the support report.
  std::string_view limits = {};

  constexpr bool has(Trait trait) const {
    return (static_cast<std::uint32_t>(traits) & static_cast<std::uint32_t>(trait)) != 0;
  }
};

}  // namespace ingot
