// What an .ingot file may store so that it can be checked on the machine that runs it.
#pragma once

#include "compare/criteria.h"

namespace ingot {

/// What computed an expected output.
enum class Baseline {
  Original,
  /// The quantized graph before fusion. It shares the error of quantizing, so it is far nearer.
  Quantized,
};

constexpr auto names_of(Baseline /*baseline*/) {
  return std::to_array<std::string_view>({"original", "quantized"});
}

struct Expectation {
  std::string output;
  Baseline baseline = Baseline::Original;
  Datum value;
  /// Its `judges_parts` is not stored.
  Criteria criteria;
};

struct SelfTest {
  /// Of the original ONNX model, as a calibration profile has it.
  std::string model_hash;
  Feed sample;
  /// At least one.
  std::vector<Expectation> expectations;
};

}  // namespace ingot
