// Finds the values of a candidate that hold tensors of its original, by their origins or names.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "pipeline/diagnose/layers/data_flow.h"

namespace ingot {

struct Twin {
  const Value* candidate = nullptr;
  const Value* original = nullptr;
  /// Set for a side that holds integer codes. The zero point is in the codes' own type.
  std::optional<Quantization> candidate_codes;
  std::optional<Quantization> original_codes;
  /// As in `ValueOrigin`.
  Permutation permutation;
  std::vector<float> channel_scale;
  /// The candidate's channels were rescaled by factors that its file does not state.
  bool has_unstated_scale = false;
};

/// How the node quantizes its first output, if that is the same for all elements and all runs.
std::optional<Quantization> written_quantization(const Node& node);

/// Of the values that hold one tensor in turn, only the first is its twin, so that a conversion
/// counts as part of the layer that reads it. But a result that is only ever quantized has its
/// codes as the twin, as it does once both are fused. Inputs need no twins.
///
/// A name can mislead, so a twin is only a claim until the values have been compared.
std::vector<Twin> find_twins(const DataFlow& original, const DataFlow& candidate);

}  // namespace ingot
