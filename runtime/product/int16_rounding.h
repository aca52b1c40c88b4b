// Scales and rounds floats for the int16 tile, as ir/int16.h defines it.
//
// A scaled row holds, for each block, its codes in whole words and then its f32 scale. A row of
// zero bytes stands for zeros.
#pragma once

#include "ir/int16.h"
#include "runtime/product/tile.h"

namespace ingot::gemm {

constexpr std::int64_t int16_words(std::int64_t count) { return (count + 1) / 2; }

constexpr std::int64_t scaled_row_bytes(std::int64_t depth) {
  return (int16_words(depth) + ((depth + kInt16Block - 1) / kInt16Block)) * kWordBytes;
}

/// Appends the runs of a scaled row that starts at `offset`.
void append_scaled_runs(std::vector<Run>& runs, std::int64_t offset, std::int64_t depth);

/// Returns false, with the work half done, if a block is not to be scaled.
bool scale_rows(Strided<const float> rows, std::int64_t count, std::int64_t depth,
                Strided<std::byte> scaled);

/// Rounds `depth` steps of an f32 panel as weights, and writes each column's scale. Returns false
/// under the same condition.
bool scale_panel(const float* panel, std::int64_t depth, std::int64_t width, float* words,
                 float* scales);

/// Whether no data can overflow a sum with these s16 weights, whose taps are `tap_words` deep.
bool cannot_overflow(const Panels& panels, std::int64_t tap_words);

}  // namespace ingot::gemm
