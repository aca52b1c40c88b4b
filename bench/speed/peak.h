// The most arithmetic that a core can do.
#pragma once

namespace ingot::bench {

/// The f32 multiply-adds per second of one core, on registers alone: the best of many short tries.
double measure_peak();

}  // namespace ingot::bench
