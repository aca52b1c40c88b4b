// Times a quantized model beside its float form on this CPU.
#pragma once

#include <chrono>

#include "pipeline/data/runner.h"

namespace ingot {

/// The least time of a run on one sample.
struct Timing {
  double model_ms = 0;
  double float_ms = 0;
  /// Of the model's time, in nodes that work on int8.
  double int8_share = 0;

  /// What is within the noise of being no faster is not worth its loss of accuracy.
  bool is_clearly_faster() const { return model_ms < kClearlyFaster * float_ms; }

  static constexpr double kClearlyFaster = 0.95;
};

enum class Patience { Brief, Thorough };

/// Calls `run` often enough for the least of its times to be steady.
void repeat_for_timing(Patience patience, const std::function<void()>& run);

/// From runs in turn.
Timing time_beside(Runner& model, Runner& floats, const Sample& sample, Patience patience);

/// The share of one run that nodes in int8 take.
double time_share_in_int8(Runner& model, const Sample& sample);

}  // namespace ingot
