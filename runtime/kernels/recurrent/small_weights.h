// Widening int8 weights as they are read pays only where it saves trips beyond the first-level
// cache.
#pragma once

#include "ir/operands.h"

namespace ingot {

/// The operands of a FusedRecurrent, with small constant weights that multiply f32 values
/// dequantized. It borrows from the original operands.
class SmallWeights {
 public:
  explicit SmallWeights(const Operands& in);
  SmallWeights(const SmallWeights&) = delete;
  SmallWeights& operator=(const SmallWeights&) = delete;

  Operands operands() const { return {operands_, output_count_}; }

 private:
  struct Expanded {
    Tensor weights;
    Type type;
  };

  void expand(std::size_t slot, std::size_t scale_slot, Expanded& place);

  std::vector<Operand> operands_;
  std::size_t output_count_;
  Expanded w_;
  Expanded r_;
};

}  // namespace ingot
