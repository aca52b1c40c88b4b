// Convolution and matrix product with an epilogue, in f32, int16, bf16 or int8.
//
// In int8 the data is u8 and the weights are s8. The sums are exact integers, which are then scaled
// by the input's and the channel's scale. The bias is always f32, in real units.
//
// With f32 data the weights' type sets the arithmetic. s16 weights mean int16, as ir/int16.h
// defines it. With bf16 weights a kernel may round the data to bf16 too.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "ir/ops/fused/epilogue.h"

namespace ingot {

/// The inputs and fields that both layers have.
struct FusedLayer {
  static constexpr std::size_t kData = 0;
  static constexpr std::size_t kWeights = 1;
  static constexpr std::size_t kBias = 2;             ///< Optional: f32 [channels].
  static constexpr std::size_t kWeightScale = 3;      ///< For integer weights: f32 [channels].
  static constexpr std::size_t kWeightZeroPoint = 4;  ///< Optional in int8: s8 [channels].
  static constexpr std::size_t kFirstOperand = 5;

  static constexpr Signature kSignature{.inputs = {2, kVariadic},
                                        .types = {ElementType::F32, ElementType::U8},
                                        .traits = Trait::Internal | Trait::AnyRank};

  /// Set in int8.
  std::optional<Quantization> input;
  Epilogue epilogue;

  static void fields(auto& self, auto& visit) {
    visit_quantization("input", self.input, visit);
    Epilogue::fields(self.epilogue, visit);
  }
};

/// The weights keep ONNX's layout, whatever the data's.
struct FusedConv : FusedLayer {
  static constexpr std::string_view kName = "FusedConv";
  static constexpr std::array kReplaces{"Conv"};

  Conv conv;
  /// The data, the operands and the output are [batch, ..., channels].
  bool channels_last = false;

  static void fields(auto& self, auto& visit) {
    FusedLayer::fields(self, visit);
    Conv::fields(self.conv, visit);
    visit("channels_last", self.channels_last);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;
};

/// Multiplies [..., depth] by the weights [depth, channels].
struct FusedMatMul : FusedLayer {
  static constexpr std::string_view kName = "FusedMatMul";
  static constexpr std::array kReplaces{"Gemm", "MatMul"};

  /// The weights are [channels, depth].
  bool transposed_weights = false;
  /// The last input is boolean, with an element for each row. Nothing depends on the rows where it
  /// is true, so a kernel may fill them with zero bytes.
  bool has_padding = false;

  static void fields(auto& self, auto& visit) {
    FusedLayer::fields(self, visit);
    visit("transposed_weights", self.transposed_weights);
    // It is written only where it is set, so that earlier releases still read other models.
    if (self.has_padding || !std::is_const_v<std::remove_reference_t<decltype(self)>>)
      visit("has_padding", self.has_padding);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;

  std::int64_t channel_axis() const { return transposed_weights ? 0 : 1; }
};

/// A shape of a node's data as [batch, channels, ...], and back.
template <class T>
std::vector<T> as_channels_first(const std::vector<T>& shape, bool channels_last) {
  return channels_last ? permute(shape, to_channels_first(std::ssize(shape))) : shape;
}
template <class T>
std::vector<T> as_stored(const std::vector<T>& shape, bool channels_last) {
  return channels_last ? permute(shape, to_channels_last(std::ssize(shape))) : shape;
}
Tensor as_channels_first(const Tensor& tensor, bool channels_last);
Tensor as_stored(const Tensor& tensor, bool channels_last);

}  // namespace ingot
