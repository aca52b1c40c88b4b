// Finds steps on images that are quicker together, band by band, than one after the other.
#pragma once

#include "runtime/kernels/bands/band_chain.h"
#include "runtime/planning/plan.h"

namespace ingot {

/// Neighbouring steps of which each alone reads the one before it.
struct StepChain {
  BandChain kernels;
  std::vector<Inputs> inputs;  ///< Of each step.
};

/// Sets the steps' `chain` and `chain_end`. It precedes `assign_memory`.
void chain_steps(Plan& plan);

}  // namespace ingot
