// Compares signals by their spectra, so that neither phase nor a small change in timing counts.
#pragma once

#include "compare/parts.h"

namespace ingot {

class SpectrumMeter {
 public:
  /// Whether both hold as many signals, along their last long axis, of nearly one length.
  static bool can_compare(const Tensor& reference, const Tensor& candidate);

  void add(const Tensor& reference, const Tensor& candidate);
  SignalFigures result() const;

 private:
  std::vector<PartSums> signals_;
};

}  // namespace ingot
