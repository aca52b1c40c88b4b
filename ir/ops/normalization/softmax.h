// Softmax and its twins, which normalize along one axis.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class SoftmaxKind { Softmax, LogSoftmax, Hardmax };

constexpr auto names_of(SoftmaxKind /*kind*/) {
  return std::to_array<std::string_view>({"Softmax", "LogSoftmax", "Hardmax"});
}

template <SoftmaxKind Kind>
struct SoftmaxFamily {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  std::int64_t axis = -1;

  static void fields(auto& self, auto& visit) { visit("axis", self.axis); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  std::optional<Operator> permuted(const Permutation& permutation) const {
    return SoftmaxFamily{inverse(permutation)[normalize_axis(axis, std::ssize(permutation))]};
  }
};

/// Makes the values along the axis positive, with a sum of one.
using Softmax = SoftmaxFamily<SoftmaxKind::Softmax>;
using LogSoftmax = SoftmaxFamily<SoftmaxKind::LogSoftmax>;
/// One at the first largest value along the axis, and zero elsewhere.
using Hardmax = SoftmaxFamily<SoftmaxKind::Hardmax>;

}  // namespace ingot
