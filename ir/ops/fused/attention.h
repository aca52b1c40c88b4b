// Scaled dot-product attention as one node.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "ir/ops/fused/head_view.h"

namespace ingot {

/// Something done to each score, in f32. All but Tanh take the node's next operand, which
/// broadcasts to [batch, heads, queries, keys].
struct ScoreStep {
  enum class Kind {
    Add,
    Subtract,
    Multiply,
    Divide,
    Keep,  ///< Puts `fill` where a boolean operand is false.
    Hide,  ///< Puts `fill` where a boolean operand is true.
    Tanh,
  };

  Kind kind = Kind::Add;
  float fill = 0;

  bool has_operand() const { return kind != Kind::Tanh; }
  bool is_boolean() const { return kind == Kind::Keep || kind == Kind::Hide; }
};

constexpr auto names_of(ScoreStep::Kind /*kind*/) {
  return std::to_array<std::string_view>({"Add", "Sub", "Mul", "Div", "Keep", "Hide", "Tanh"});
}

/// softmax(steps(scale * Q K^T)) V for each batch item and head.
///
/// The queries set the batch and the heads. Keys and values may have a batch of one, and fewer
/// heads, each of which serves consecutive query heads. The past is [batch, heads, sequence, size]
/// and stands before the new keys and values. Outputs 1 and 2 are all keys and all values in that
/// layout; a node with a past must have them.
struct FusedAttention {
  static constexpr std::string_view kName = "FusedAttention";
  static constexpr Signature kSignature{.inputs = {3, kVariadic},
                                        .outputs = {1, 3},
                                        .types = {ElementType::F32},
                                        .traits = Trait::Internal};
  static constexpr std::size_t kQuery = 0;
  static constexpr std::size_t kKey = 1;
  static constexpr std::size_t kValue = 2;
  static constexpr std::size_t kPastKey = 3;
  static constexpr std::size_t kPastValue = 4;
  static constexpr std::size_t kFirstOperand = 5;

  /// Of the queries, keys and values.
  std::array<HeadView, 3> views;
  HeadLayout output_layout = HeadLayout::Split;
  float scale = 1;
  std::vector<ScoreStep> steps;
  /// After the steps, adds -inf where key > query + keys - queries: the last query sees all keys.
  bool causal = false;
  /// Softmax gives NaN for a row that is all -inf, or holds NaN or +inf. This makes it zeros.
  bool zero_nan_weights = false;
  /// The last input is boolean, with one element for all keys. Where it is true, the weights are 0.
  bool hides_rows = false;
  /// Set if the result is u8.
  std::optional<Quantization> output;
  /// Both products are in int16, as ir/int16.h defines it, with keys and values as the weights. But
  /// values that are so large beside a result that it would keep less than kLeastInt16Ratio, as
  /// masked ones can be, are not rounded.
  bool int16 = false;
  /// Of the result's power to that of its error: 40 dB.
  static constexpr float kLeastInt16Ratio = 1e4;

  static void fields(auto& self, auto& visit) {
    HeadView::fields(self.views[kQuery], "query", visit);
    HeadView::fields(self.views[kKey], "key", visit);
    HeadView::fields(self.views[kValue], "value", visit);
    visit("output_layout", self.output_layout);
    visit("scale", self.scale);
    visit_steps(self.steps, visit);
    visit("causal", self.causal);
    visit("zero_nan_weights", self.zero_nan_weights);
    visit("hides_rows", self.hides_rows);
    visit_quantization("output", self.output, visit);
    // It is written only where it is set, so that earlier releases still read f32 models.
    if (self.int16 || !std::is_const_v<std::remove_reference_t<decltype(self)>>)
      visit("int16", self.int16);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;
  Dim multiply_adds(const Operands& in) const;

  /// The queries, keys or values as [batch, heads, sequence, size], with their past.
  Dims head_dims(const Operands& in, std::size_t slot) const;
  Dims result_dims(const Operands& in) const;

  static constexpr std::size_t past_of(std::size_t slot) { return slot + kPastKey - kKey; }

 private:
  static void visit_steps(const std::vector<ScoreStep>& steps, AttributeWriter& visit);
  static void visit_steps(std::vector<ScoreStep>& steps, AttributeReader& visit);
};

}  // namespace ingot
