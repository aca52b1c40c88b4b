// Cuts a model down to the few nodes that still show a fault.
#pragma once

#include "pipeline/diagnose/blame/excerpt.h"
#include "pipeline/job.h"

namespace ingot {

/// An Error that it raises counts as false.
using ShowsFault = std::function<bool(const Excerpt&)>;

/// An excerpt that shows the fault, and from which no node was found to be spare. Of several places
/// with the fault it tends to keep the first. `pinned` names nodes that have to stay.
std::optional<Excerpt> shrink_to_fault(const Model& model, const Trace& trace,
                                       const std::vector<std::string>& pinned,
                                       const ShowsFault& shows_fault, const Progress& progress);

}  // namespace ingot
