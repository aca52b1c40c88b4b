// Each result as one JSON object. docs/commands.md lists the keys, which never go away.
#pragma once

#include "importer/onnx/coverage.h"
#include "pipeline/bench.h"
#include "pipeline/diagnose/diagnosis.h"
#include "pipeline/quantize/calibrate.h"
#include "pipeline/quantize/quantize.h"
#include "pipeline/reports/support.h"
#include "pipeline/run.h"

namespace ingot {

std::string json_text(const OptimizeOutcome& result);
std::string json_text(const QuantizeResult& result);
std::string json_text(const CalibrateResult& result);
std::string json_text(const VerifyOutcome& result);
std::string json_text(const RunResult& result);
std::string json_text(const BenchResult& result);
std::string json_text(const InspectResult& result);
std::string json_text(const SupportReport& report);
std::string json_text(const Coverage& coverage);

/// For the way from one process to another.
std::string json_text(const IsaRun& run);
IsaRun parse_isa_run(std::string_view json);

}  // namespace ingot
