// How both programs take bounds for outputs, and print the verdicts.
#pragma once

#include "apps/console.h"
#include "ir/compare/verdict.h"
#include "ir/figures.h"

namespace ingot::cli {

/// Adds --min-sqnr, --min-agreement, --rtol and --atol.
std::vector<CLI::Option*> add_thresholds(CLI::App& command, Thresholds& thresholds);

/// What a verdict rests on, as in "by the int8 standard".
std::string bounds_text(Standard standard, const Thresholds& thresholds);

/// `failed` marks an output that failed. A figure that no output has gets no column.
std::string fidelity_table(const std::vector<OutputVerdict>& outputs, std::string_view failed);

/// That table, and what the breakdown of the outputs adds.
std::string verdicts_text(const std::vector<OutputVerdict>& outputs);

/// Each on a line of its own.
std::string lines_of(const std::vector<std::string>& messages);

}  // namespace ingot::cli
