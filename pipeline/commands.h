// The commands that are more than one job: each adds the diagnosis and the report to its result,
// and only then puts its files in place.
#pragma once

#include "pipeline/diagnose/diagnosis.h"
#include "pipeline/quantize/quantize.h"

namespace ingot {

/// Hears a result just before its files take their places, which an exception prevents.
template <class Result>
using Announcement = std::function<void(const Result&)>;

/// After an error, a failed check or a missed budget, no model has been written.
OptimizeOutcome optimize_command(
    const OptimizeRequest& request, const JobContext& context,
    const Announcement<OptimizeOutcome>& announce = [](const auto&) {});
QuantizeResult quantize_command(
    const QuantizeRequest& request, const JobContext& context,
    const Announcement<QuantizeResult>& announce = [](const auto&) {});

/// The request for `verify_model`, in which the folder of --expect is the data. Raises now what is
/// wrong with its report or its diagnosis.
VerifyRequest checked_request(VerifyRequest request);

/// A process has one instruction set, so for --all-isas the caller gets the runs from others.
VerifyOutcome verify_command(const VerifyRequest& given, const JobContext& context,
                             std::vector<IsaRun> other_isa_runs = {});

}  // namespace ingot
