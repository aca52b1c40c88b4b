// Rotary position embedding.
#pragma once

#include "importer/onnx/translation.h"

namespace ingot::microsoft {

struct Rotation {
  /// Tables [positions, pairs].
  Value* cosines;
  Value* sines;
  /// [batch or 1, sequence]
  Value* positions;
  /// A pair is two neighbours, and otherwise one element from each half.
  bool is_interleaved;

  /// Turns the first pairs of each head. The heads of `x` have a fixed size on axis 3, and are
  /// listed along axis 1 or 2.
  Value* apply(NodeImport& node, Value* x, std::int64_t head_axis) const;
};

/// [batch, sequence] for tokens that follow the positions `first`, which is [batch].
Value* positions_from(NodeImport& node, Value* first, Value* count);

Values rotary_embedding(NodeImport& node);

}  // namespace ingot::microsoft
