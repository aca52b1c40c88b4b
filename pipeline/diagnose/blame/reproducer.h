// Writes an excerpt in ONNX's test-data layout, and sees it fail the way that a user would.
#pragma once

#include "compare/verdict.h"
#include "pipeline/diagnose/blame/blame.h"
#include "pipeline/diagnose/blame/excerpt.h"
#include "pipeline/diagnose/blame/route.h"

namespace ingot {

/// The folder that the user asked for, or else an unused one in the working directory that is named
/// after the model. Raises Invalid if the former holds anything, and File if it cannot be made.
std::filesystem::path reproducer_folder(const std::filesystem::path& asked,
                                        const std::filesystem::path& model);

/// How `verify` is to judge the reproducer.
struct ReproducerCheck {
  Thresholds thresholds;
  bool strict = false;
};

/// The folder appears whole or not at all. Raises Unsupported if the files pass the check.
Reproducer write_reproducer(const Excerpt& excerpt, const Route& route,
                            const ReproducerCheck& check, const std::filesystem::path& folder,
                            const JobContext& context);

}  // namespace ingot
