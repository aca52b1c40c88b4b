// ONNX Runtime's dynamic quantization, on the fast integer tiles. Those want a zero point of the
// data that is known ahead, and none for the weights. So both leave the product:
//
//   (x - z)(W - w) = x W - w sum(x) - z sum(W - w)
#include "ir/convert.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/ops/shape/pad.h"
#include "ir/strided_copy.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"
#include "passes/rewrite/channel_affine.h"
#include "passes/simplify/facts.h"

namespace ingot {
namespace {

/// Integer weights, with one zero point or one for each output channel.
class IntegerWeights {
 public:
  /// The weights list the channels along `axis`. In the result, so many axes follow the channels.
  IntegerWeights(const Node& layer, std::int64_t axis, std::size_t trailing_axes)
      : stored_(layer.input(1)),
        axis_(axis),
        channels_(trailing_axes + 1, 1),
        neutral_(stored_->type.element == ElementType::U8 ? -INT8_MIN : 0) {
    channels_[0] = codes().shape()[axis];
    const Value* given = layer.input(3);
    zero_points_ = given != nullptr ? to_vector<double>(*given->constant()) : std::vector{0.0};
  }

  /// The f32 sums of `product` on data whose zero point is `zero_point`.
  Value* add_sums(const Operator& product, Value* data, Value* zero_point, Patch& patch) const {
    Value* steps =
        patch.add_helper(DequantizeLinear{}, {data, patch.constant(Tensor::scalar(1.0F))});
    const auto multiply = [&](Value* weights, double offset) {
      const Tensor stored = convert(Tensor::scalar(offset), weights->type.element);
      Value* real =
          patch.add_helper(DequantizeLinear{},
                           {weights, patch.constant(Tensor::scalar(1.0F)), patch.constant(stored)});
      return patch.add(product, {steps, real});
    };
    const auto times = [&](Value* value, const std::vector<double>& factors) {
      const Tensor all = to_f32_vector(factors);
      return patch.add_helper(
          Mul{}, {value, patch.constant(all.reshaped(factors.size() > 1 ? channels_ : Extents{}))});
    };
    Value* shift = times(patch.add_helper(Cast{ElementType::F32}, {zero_point}), negated_totals());
    Value* data_sums = nullptr;
    if (std::ranges::count(zero_points_, neutral_) != std::ssize(zero_points_)) {
      Extents shape = codes().shape();
      shape[axis_] = 1;
      std::vector<double> factors = zero_points_;
      for (double& factor : factors) factor = neutral_ - factor;
      const Tensor ones = broadcasted(Tensor::scalar(std::int8_t{1}), shape);
      data_sums = times(multiply(patch.constant(ones), 0), factors);
    }
    Value* sums = patch.add(Add{}, {multiply(stored_, neutral_), shift});
    return data_sums != nullptr ? patch.add(Add{}, {sums, data_sums}) : sums;
  }

  /// Less their zero points, in f32.
  Tensor centred() const {
    std::vector<double> values = to_vector<double>(codes());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] -= zero_points_[channel_of(i) % zero_points_.size()];
    return to_f32_vector(values).reshaped(codes().shape());
  }

 private:
  const Tensor& codes() const { return *stored_->constant(); }

  std::size_t channel_of(std::size_t index) const {
    return (axis_ == 0 ? index / (codes().size() / channels_[0]) : index) % channels_[0];
  }

  std::vector<double> negated_totals() const {
    std::vector<double> totals(channels_[0]);
    const Tensor all = centred();
    const std::span values = all.values<float>();
    for (std::size_t i = 0; i < values.size(); ++i) totals[channel_of(i)] -= values[i];
    return totals;
  }

  Value* stored_;
  std::int64_t axis_;
  Extents channels_;
  /// The zero point with which the codes are signed bytes.
  double neutral_;
  std::vector<double> zero_points_;
};

/// The pattern of a layer on freshly quantized data, whose sums become f32.
template <class Layer>
struct DynamicLayer {
  Capture x, weights, zero_point, sums;
  Pattern pattern() const {
    return op<Cast>(op_starting<Layer>(x, constant(weights), zero_point).as(sums));
  }

  bool is_usual(const Match& match) const {
    const Value* offsets = match.node(sums).input(3);
    const Node* quantizer = match[x]->producer();
    return quantizer != nullptr && quantizer->op().is<DynamicQuantizeLinear>() &&
           match[x] == quantizer->output() && match[zero_point] == quantizer->output(2) &&
           match.root().output()->type.element == ElementType::F32 && rank_of(match[x]) >= 1 &&
           match[weights]->constant()->size() > 0 &&
           (offsets == nullptr || (offsets->constant() != nullptr && rank_of(offsets) <= 1));
  }
};

/// Older quantizers add a convolution's bias to its integer sums.
struct AddBiasAfterCast {
  Capture sums, bias;
  Pattern pattern() const {
    return op<Cast>(op_starting<ConvInteger>(op_starting<DynamicQuantizeLinear>()).as(sums) + bias);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Operator& cast = match.root().op();
    if (match.root().output()->type.element != ElementType::F32) return decline();
    return patch.add(
        Add{}, {patch.add_helper(cast, {match[sums]}), patch.add_helper(cast, {match[bias]})});
  }
};

struct ExpandDynamicProduct : DynamicLayer<MatMulInteger> {
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (!is_usual(match) || rank_of(match[weights]) != 2) return decline();
    return IntegerWeights(match.node(sums), 1, 0)
        .add_sums(MatMul{}, match[x], match[zero_point], patch);
  }
};

struct ExpandDynamicConvolution : DynamicLayer<ConvInteger> {
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (!is_usual(match)) return decline();
    Conv conv = match.op<ConvInteger>(sums).conv;
    const std::int64_t axes = rank_of(match[weights]) - 2;
    const IntegerWeights stored(match.node(sums), 0, axes);
    // The depthwise kernel sums in f32 in any case.
    if (conv.is_depthwise(match[weights]->constant()->shape())) {
      Value* steps =
          patch.add_helper(Sub{}, {patch.add_helper(Cast{ElementType::F32}, {match[x]}),
                                   patch.add_helper(Cast{ElementType::F32}, {match[zero_point]})});
      return patch.add(conv, {steps, patch.constant(stored.centred())});
    }
    if (conv.group > 1 || (may_pad(conv.window) && conv.window.auto_pad != AutoPad::NotSet))
      return decline("it has groups, or padding that depends on the size");
    Value* data = match[x];
    if (may_pad(conv.window)) {
      Extents pads = std::move(conv.window.pads);
      pads.insert(pads.begin() + axes, 2, 0);
      pads.insert(pads.begin(), 2, 0);
      conv.window.pads = {};
      data =
          patch.add_helper(Pad{}, {data, patch.constant(Tensor::vector(pads)), match[zero_point]});
    }
    return stored.add_sums(conv, data, match[zero_point], patch);
  }
};

}  // namespace

Pass expand_dynamic_layers() {
  return rewrite_pass<AddBiasAfterCast, ExpandDynamicProduct, ExpandDynamicConvolution>(
      "expand-dynamic",
      "Rewrites MatMulInteger and ConvInteger after DynamicQuantizeLinear so that they can fuse.");
}

}  // namespace ingot
