// What an output means. That chooses its figures and its bounds: see docs/verification.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ingot {

enum class OutputKind { Values, Classes, Detections, Embedding, Ranking, Signal, State, Ignore };

constexpr auto names_of(OutputKind /*kind*/) {
  return std::to_array<std::string_view>(
      {"values", "classes", "detections", "embedding", "ranking", "signal", "state", "ignore"});
}

/// What is known of an output before it is measured.
struct OutputRole {
  OutputKind kind = OutputKind::Values;
  /// It only has the form of class scores. All of its values together decide whether it is.
  bool is_guess = false;
  /// A state that the run feeds back, so that the other outputs show its effect.
  bool is_fed_back = false;
  /// Of scores that have several long axes beside the batch.
  std::optional<std::int64_t> class_axis;
  bool is_from_sigmoid = false;
  /// Each element is the probability of a decision of its own.
  bool is_binary = false;
  /// For a ranking's ids: the axis along which they are ranked, and the output with their scores.
  std::int64_t rank_axis = -1;
  std::optional<std::size_t> scores;
};

}  // namespace ingot
