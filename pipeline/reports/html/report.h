// One self-contained page about a job's result. docs/report.md says what it shows.
//
// These run the models again after the job has decided everything, so a report changes no result.
#pragma once

#include "pipeline/diagnose/diagnosis.h"
#include "pipeline/quantize/quantize.h"

namespace ingot {

/// `model` is the result, whether or not it was written.
std::string report_page(const OptimizeRequest& request, const OptimizeOutcome& result, Model model,
                        const JobContext& context);

/// `calibration` is null if there was none.
std::string report_page(const QuantizeRequest& request, const QuantizeResult& result, Model model,
                        const Profile* calibration, const JobContext& context);

std::string report_page(const VerifyRequest& request, const VerifyOutcome& result,
                        const JobContext& context);

}  // namespace ingot
