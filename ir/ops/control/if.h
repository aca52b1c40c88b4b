// If, which runs one of two subgraphs.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Input 0 is the condition; the others are the inputs of both branches.
struct If {
  static constexpr std::string_view kName = "If";
  static constexpr Signature kSignature{.inputs = {1, kVariadic},
                                        .outputs = {1, kVariadic},
                                        .types = kBooleans,
                                        .traits = Trait::Containers,
                                        .bodies = 2};
  static constexpr std::size_t kThen = 0;
  static constexpr std::size_t kElse = 1;

  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
