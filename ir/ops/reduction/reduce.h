// The Reduce operators, which fold any set of axes. Their inputs are the data and `axes`.
#pragma once

#include "ir/operator.h"

namespace ingot {

enum class ReduceKind { Sum, Mean, Prod, Min, Max, L1, L2, SumSquare, LogSum, LogSumExp };

constexpr auto names_of(ReduceKind /*kind*/) {
  return std::to_array<std::string_view>({"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin",
                                          "ReduceMax", "ReduceL1", "ReduceL2", "ReduceSumSquare",
                                          "ReduceLogSum", "ReduceLogSumExp"});
}

/// The axes that a node folds, ascending and not negative, if they and the data's rank are known.
std::optional<Extents> reduced_axes(const Operands& in, bool noop_with_empty_axes);

Types infer_reduction(const Operands& in, bool keepdims, bool noop_with_empty_axes);
void evaluate_reduction(ReduceKind kind, Inputs in, Outputs out, bool noop_with_empty_axes);

/// The contents of the output of a node that folds a tracked vector, such as a shape.
std::optional<Dims> reduced_contents(ReduceKind kind, const Operands& in,
                                     bool noop_with_empty_axes);

template <ReduceKind Kind>
struct ReduceFamily {
  static constexpr std::string_view kName = names_of(Kind)[static_cast<std::size_t>(Kind)];
  static constexpr Signature kSignature{
      .inputs = {1, 2},
      .types = Kind == ReduceKind::Min || Kind == ReduceKind::Max ? kNumbers | kBooleans : kNumbers,
      .traits = Trait::AnyRank | Trait::WidensHalf};

  bool keepdims = true;
  /// Without axes, fold none rather than all. ReduceL1 then still takes absolute values, and so on.
  bool noop_with_empty_axes = false;

  static void fields(auto& self, auto& visit) {
    visit("keepdims", self.keepdims);
    visit("noop_with_empty_axes", self.noop_with_empty_axes);
  }
  Types infer(const Operands& in) const {
    Types types = infer_reduction(in, keepdims, noop_with_empty_axes);
    types[0].contents = reduced_contents(Kind, in, noop_with_empty_axes);
    return types;
  }
  void evaluate(Inputs in, Outputs out) const {
    evaluate_reduction(Kind, in, out, noop_with_empty_axes);
  }
};

using ReduceSum = ReduceFamily<ReduceKind::Sum>;
using ReduceMean = ReduceFamily<ReduceKind::Mean>;
using ReduceProd = ReduceFamily<ReduceKind::Prod>;
using ReduceMin = ReduceFamily<ReduceKind::Min>;
using ReduceMax = ReduceFamily<ReduceKind::Max>;
using ReduceL1 = ReduceFamily<ReduceKind::L1>;
using ReduceL2 = ReduceFamily<ReduceKind::L2>;
using ReduceSumSquare = ReduceFamily<ReduceKind::SumSquare>;
using ReduceLogSum = ReduceFamily<ReduceKind::LogSum>;
using ReduceLogSumExp = ReduceFamily<ReduceKind::LogSumExp>;

}  // namespace ingot
