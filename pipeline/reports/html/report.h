// One self-contained page about a job's result. docs/report.md says what it shows.
//
// A job calls these when its request names a report. They run the models again after the job has
// decided everything, so a report changes no result.
#pragma once

#include "pipeline/quantize/quantize.h"
#include "pipeline/verify/verify.h"

namespace ingot {

/// These raise an error now, and not after the work, if the request names a report that cannot be
/// written or would take the place of one of the job's files.
void check_report_path(const OptimizeRequest& request);
void check_report_path(const QuantizeRequest& request);
void check_report_path(const VerifyRequest& request);

/// `model` is the result, whether or not it was written.
std::string report_page(const OptimizeRequest& request, const OptimizeResult& result, Model model,
                        const JobContext& context);

/// `calibration` is null if there was none.
std::string report_page(const QuantizeRequest& request, const QuantizeResult& result, Model model,
                        const Profile* calibration, const JobContext& context);

void write_report(const VerifyRequest& request, const VerifyResult& result,
                  const JobContext& context);

}  // namespace ingot
