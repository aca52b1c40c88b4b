// Scan and SequenceMap, which run a subgraph once for each slice or item of their inputs.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes the states, then the scanned tensors, and yields the states, then the scan outputs. A list
/// of axes or directions that is empty stands for zeros.
struct Scan {
  static constexpr std::string_view kName = "Scan";
  static constexpr Signature kSignature{.inputs = {1, kVariadic},
                                        .outputs = {1, kVariadic},
                                        .traits = Trait::Containers,
                                        .bodies = 1};

  /// The number of inputs that the ONNX node has. The body reads the rest from outside.
  std::int64_t own_inputs = 1;
  std::int64_t num_scan_inputs = 1;
  std::vector<std::int64_t> scan_input_axes;
  std::vector<std::int64_t> scan_input_directions;
  std::vector<std::int64_t> scan_output_axes;
  std::vector<std::int64_t> scan_output_directions;

  static void fields(auto& self, auto& visit) {
    visit.required("own_inputs", self.own_inputs);
    visit.required("num_scan_inputs", self.num_scan_inputs);
    visit("scan_input_axes", self.scan_input_axes);
    visit("scan_input_directions", self.scan_input_directions);
    visit("scan_output_axes", self.scan_output_axes);
    visit("scan_output_directions", self.scan_output_directions);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// The types of the body's inputs in the first iteration.
  Types body_inputs(const Operands& in) const;
};

/// The body gets one item of each sequence among the node's own inputs, and each tensor whole.
struct SequenceMap {
  static constexpr std::string_view kName = "SequenceMap";
  static constexpr Signature kSignature{.inputs = {1, kVariadic},
                                        .outputs = {1, kVariadic},
                                        .traits = Trait::Containers,
                                        .bodies = 1};

  /// The number of inputs that the ONNX node has. The body reads the rest from outside.
  std::int64_t own_inputs = 1;

  static void fields(auto& self, auto& visit) { visit.required("own_inputs", self.own_inputs); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  Types body_inputs(const Operands& in) const;
};

}  // namespace ingot
