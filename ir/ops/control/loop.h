// Loop, which repeats a subgraph up to a count, while a condition holds, or both.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes the trip count, the condition and the carried values. Its body takes the iteration, the
/// condition and the carried values, and yields the condition, the carried values and scan outputs.
struct Loop {
  static constexpr std::string_view kName = "Loop";
  static constexpr Signature kSignature{.inputs = {0, kVariadic},
                                        .outputs = {1, kVariadic},
                                        .types = {ElementType::I64},
                                        .traits = Trait::Containers,
                                        .bodies = 1};
  static constexpr std::size_t kTripCount = 0;
  static constexpr std::size_t kCondition = 1;
  static constexpr std::size_t kFirstCarried = 2;

  /// The number of inputs that the ONNX node has. The body reads the rest from outside.
  std::int64_t own_inputs = kFirstCarried;

  static void fields(auto& self, auto& visit) { visit.required("own_inputs", self.own_inputs); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
