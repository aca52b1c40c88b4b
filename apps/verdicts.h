// How both programs print verdicts.
#pragma once

#include "base/figures.h"
#include "compare/verdict.h"

namespace ingot::cli {

/// What a verdict rests on, as in "by the int8 standard".
std::string bounds_text(Standard standard, const Thresholds& thresholds);

/// `failed` marks an output that failed. A figure that no output has gets no column. The kinds
/// follow.
std::string fidelity_table(const std::vector<OutputVerdict>& all, std::string_view failed);

/// That table, and what the breakdown of the outputs adds.
std::string verdicts_text(const std::vector<OutputVerdict>& all);

/// Each on a line of its own.
std::string lines_of(const std::vector<std::string>& messages);

}  // namespace ingot::cli
