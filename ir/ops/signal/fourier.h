// The Fourier transforms. The last axis of a signal has size 1 if it is real, and 2 if complex.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Takes the signal, the length to which it is cut or padded, and the axis, by default -2.
struct DFT {
  static constexpr std::string_view kName = "DFT";
  static constexpr Signature kSignature{
      .inputs = {1, 3}, .types = kFloats, .traits = Trait::WidensHalf};

  bool inverse = false;
  /// The spectrum is the lower half of a real signal's.
  bool onesided = false;

  static void fields(auto& self, auto& visit) {
    visit("inverse", self.inverse);
    visit("onesided", self.onesided);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// Takes signals [N, length, 1 or 2] or real ones [N, length], the step between frames, a window
/// and the length of a frame. Yields [N, frames, bins, 2].
struct STFT {
  static constexpr std::string_view kName = "STFT";
  static constexpr Signature kSignature{
      .inputs = {2, 4}, .types = kFloats, .traits = Trait::WidensHalf};

  bool onesided = true;

  static void fields(auto& self, auto& visit) { visit("onesided", self.onesided); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
};

/// The one element of an integer input, which must be at least `least`.
Dim single_integer(const Operands& in, std::size_t i, std::int64_t least, std::string_view what);

}  // namespace ingot
