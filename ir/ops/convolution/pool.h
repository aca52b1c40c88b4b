// Pooling of [batch, channels, ...], over a sliding window or over all spatial axes.
#pragma once

#include "ir/ops/convolution/window.h"

namespace ingot {

enum class PoolKind { Max, Average, Lp };

constexpr auto names_of(PoolKind /*kind*/) {
  return std::to_array<std::string_view>({"Max", "Average", "Lp"});
}

/// What every pooling operator comes down to.
struct Pooling {
  PoolKind kind = PoolKind::Max;
  /// One window over the whole input, in place of `window`.
  bool global = false;
  Window window;
  bool ceil_mode = false;
  /// An average counts the declared padding, but never what ceil mode adds beyond it.
  bool count_include_pad = false;
  std::int64_t p = 2;

  Dims output_dims(const Dims& data) const;
  Geometry geometry(const Extents& data) const;

  /// The result in f64, for data of any type. `winners` gets each maximum's offset in its channel,
  /// or -1 for a window that holds only padding.
  Tensor apply(const Tensor& data, std::vector<std::int64_t>* winners = nullptr) const;
};

/// The second output has the position of each maximum in the flattened input.
struct MaxPool {
  static constexpr std::string_view kName = "MaxPool";
  static constexpr Signature kSignature{
      .outputs = {1, 2},
      .types = kFloats | TypeSet{ElementType::U8, ElementType::I8},
      .traits = Trait::WidensHalf | Trait::AnyRank};

  Pooling pooling;
  bool column_major = false;

  static void fields(auto& self, auto& visit) {
    Window::fields(self.pooling.window, visit);
    visit("ceil_mode", self.pooling.ceil_mode);
    visit("storage_order", self.column_major);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

template <PoolKind Kind, bool Global>
struct PoolFamily {
  static constexpr std::string_view kName = std::to_array<std::string_view>(
      {"", "AveragePool", "LpPool", "GlobalMaxPool", "GlobalAveragePool",
       "GlobalLpPool"})[static_cast<std::size_t>(Kind) + (Global ? 3 : 0)];
  static constexpr Signature kSignature{.types = kFloats, .traits = Trait::WidensHalf};

  Pooling pooling{.kind = Kind, .global = Global};

  static void fields([[maybe_unused]] auto& self, [[maybe_unused]] auto& visit) {
    if constexpr (!Global) {
      Window::fields(self.pooling.window, visit);
      visit("ceil_mode", self.pooling.ceil_mode);
    }
    if constexpr (Kind == PoolKind::Average && !Global) {
      visit("count_include_pad", self.pooling.count_include_pad);
    }
    if constexpr (Kind == PoolKind::Lp) visit("p", self.pooling.p);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

using AveragePool = PoolFamily<PoolKind::Average, false>;
using LpPool = PoolFamily<PoolKind::Lp, false>;
using GlobalMaxPool = PoolFamily<PoolKind::Max, true>;
using GlobalAveragePool = PoolFamily<PoolKind::Average, true>;
using GlobalLpPool = PoolFamily<PoolKind::Lp, true>;

/// Null unless the operator is one of the above.
const Pooling* pooling_of(const Operator& op);

}  // namespace ingot
