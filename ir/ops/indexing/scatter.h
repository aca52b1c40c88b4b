// Copies of a tensor in which the elements at some indices are updated.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// How an update joins the element that is there. With None the last update of an element wins.
enum class ScatterReduction { None, Add, Mul, Max, Min };

constexpr auto names_of(ScatterReduction /*reduction*/) {
  return std::to_array<std::string_view>({"none", "add", "mul", "max", "min"});
}

/// Inputs: data, indices, updates. Writes where GatherElements would read.
struct ScatterElements {
  static constexpr std::string_view kName = "ScatterElements";
  static constexpr Signature kSignature{.inputs = {3, 3}, .types = kNumbers | kBooleans};

  std::int64_t axis = 0;
  ScatterReduction reduction = ScatterReduction::None;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("reduction", self.reduction);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Inputs: data, indices, updates. Writes where GatherND would read.
struct ScatterND {
  static constexpr std::string_view kName = "ScatterND";
  static constexpr Signature kSignature = ScatterElements::kSignature;

  ScatterReduction reduction = ScatterReduction::None;

  static void fields(auto& self, auto& visit) { visit("reduction", self.reduction); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

enum class CacheMode { Linear, Circular };

constexpr auto names_of(CacheMode /*mode*/) {
  return std::to_array<std::string_view>({"linear", "circular"});
}

/// Inputs: cache, update, and for each item of the batch the position on `axis` to write at.
struct TensorScatter {
  static constexpr std::string_view kName = "TensorScatter";
  static constexpr Signature kSignature{.inputs = {2, 3}};

  std::int64_t axis = -2;
  CacheMode mode = CacheMode::Linear;

  static void fields(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("mode", self.mode);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

}  // namespace ingot
