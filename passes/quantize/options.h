// What the user can choose about quantization. docs/quantization.md gives the reasons for the
// defaults.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace ingot {

enum class QuantizeMode {
  Mixed,  ///< Static or dynamic, as suits each layer.
  Static,
  Dynamic,
  WeightsInt8,
  WeightsInt4,
  Int16,
  Bf16,
};

constexpr auto names_of(QuantizeMode /*mode*/) {
  return std::to_array<std::string_view>(
      {"mixed", "static", "dynamic", "weights-int8", "weights-int4", "int16", "bf16"});
}

enum class RangeMethod { MinMax, Percentile, Entropy, SquaredError };

constexpr auto names_of(RangeMethod /*method*/) {
  return std::to_array<std::string_view>({"minmax", "percentile", "entropy", "mse"});
}

struct RangeRule {
  RangeMethod method = RangeMethod::SquaredError;
  /// For Percentile: the share of the values, in percent, that each bound keeps on its inner side.
  double percentile = 99.999;
};

enum class WeightRange {
  /// Keeps the bounds of ir/partial_sums.h, except in a layer that suffers from them.
  Shaped,
  /// Always keeps the bound for pairs, for runtimes that do not check it.
  Safe,
  Full,
};

constexpr auto names_of(WeightRange /*range*/) {
  return std::to_array<std::string_view>({"shaped", "safe", "full"});
}

/// The ways of winning accuracy back.
enum class Recovery { Equalization, Smoothing, ErrorFeedback, BiasCorrection, FloatFallback };

constexpr auto names_of(Recovery /*recovery*/) {
  return std::to_array<std::string_view>(
      {"equalization", "smoothing", "error-feedback", "bias-correction", "float-fallback"});
}

struct QuantizeOptions {
  QuantizeMode mode = QuantizeMode::Mixed;
  RangeRule ranges;
  bool per_channel = true;
  /// Activations get the zero point 128, or 0 if they are never negative.
  bool symmetric = false;
  WeightRange weight_range = WeightRange::Shaped;
  /// For an .ingot file. ONNX has neither int16 layers nor data that is rounded in blocks.
  bool allows_own_arithmetics = true;
  std::set<Recovery> skipped;
  /// The names of the user's nodes that stay float.
  std::set<std::string> excluded;

  bool uses(Recovery recovery) const { return !skipped.contains(recovery); }
  bool is_weights_only() const {
    return mode == QuantizeMode::WeightsInt8 || mode == QuantizeMode::WeightsInt4;
  }
  bool has_sixteen_bits() const {
    return mode == QuantizeMode::Int16 || mode == QuantizeMode::Bf16;
  }
  std::string precision() const {
    return std::string(has_sixteen_bits() ? names_of(mode).at(static_cast<std::size_t>(mode))
                                          : "int8");
  }
  bool needs_ranges() const { return mode == QuantizeMode::Mixed || mode == QuantizeMode::Static; }
};

}  // namespace ingot
