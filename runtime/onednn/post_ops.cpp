#include "runtime/onednn/post_ops.h"

#include <cmath>

#include "runtime/product/nan_sources.h"

namespace ingot::onednn {
namespace {

using Algorithm = dnnl::algorithm;

/// oneDNN takes 32, and one step can become three.
constexpr std::size_t kMaxSteps = 10;

/// Returns false for parameters that oneDNN refuses or reads otherwise.
bool append_activation(dnnl::post_ops& list, const Activation& activation) {
  using Kind = Activation::Kind;
  const auto append = [&](Algorithm algorithm, float alpha = 0, float beta = 0) {
    list.append_eltwise(algorithm, alpha, beta);
    return true;
  };
  const auto [kind, alpha, beta] = activation;
  if (std::isnan(alpha) || std::isnan(beta)) return false;
  switch (kind) {
    case Kind::Relu:
      return append(Algorithm::eltwise_relu);
    case Kind::Clip:
      return alpha <= beta && append(Algorithm::eltwise_clip, alpha, beta);
    case Kind::LeakyRelu:
      return append(Algorithm::eltwise_relu, alpha);
    case Kind::Elu:
      return append(Algorithm::eltwise_elu, alpha);
    case Kind::Sigmoid:
      return append(Algorithm::eltwise_logistic);
    case Kind::Tanh:
      return append(Algorithm::eltwise_tanh);
    case Kind::HardSigmoid:
      return append(Algorithm::eltwise_hardsigmoid, alpha, beta);
    case Kind::HardSwish:
      return append(Algorithm::eltwise_hardswish, alpha, beta);
    case Kind::Swish:
      return append(Algorithm::eltwise_swish, alpha);
    case Kind::Gelu:
      return append(Algorithm::eltwise_gelu_erf);
    case Kind::GeluTanh:
      return append(Algorithm::eltwise_gelu_tanh);
    case Kind::Mish:
      return append(Algorithm::eltwise_mish);
    case Kind::Linear:
      return append(Algorithm::eltwise_linear, alpha, beta);
  }
  return false;
}

/// oneDNN's activations and its rounding to u8 turn NaN into numbers, and some do so to infinities.
bool carries_nan(const Epilogue& epilogue) {
  return !epilogue.output && std::ranges::all_of(epilogue.steps, [](const EpilogueStep& step) {
    return step.has_operand() || step.activation.kind == Activation::Kind::Linear;
  });
}

/// Saturation at a zero point of 0 does the work of a last Relu.
bool is_implied(const EpilogueStep& step, const Epilogue& epilogue) {
  return &step == &epilogue.steps.back() && !step.has_operand() &&
         step.activation.kind == Activation::Kind::Relu && epilogue.output &&
         epilogue.output->zero_point == 0;
}

bool append_binary(PostOps& post_ops, const EpilogueStep& step, std::size_t slot,
                   const Desc& desc) {
  const bool adds = step.kind == EpilogueStep::Kind::Add;
  const Quantization units = step.operand.value_or(Quantization{});
  if (!adds && units.zero_point != 0) return false;
  // A binary post-op reads u8 as it is, so the sum is taken in the operand's units.
  if (adds && step.operand) {
    post_ops.list.append_eltwise(Algorithm::eltwise_linear, 1 / units.scale,
                                 static_cast<float>(-units.zero_point));
  }
  post_ops.operands.emplace_back(
      DNNL_ARG_ATTR_MULTIPLE_POST_OP(post_ops.list.len()) | DNNL_ARG_SRC_1, slot);
  post_ops.list.append_binary(adds ? Algorithm::binary_add : Algorithm::binary_mul, desc);
  if (step.operand) post_ops.list.append_eltwise(Algorithm::eltwise_linear, units.scale, 0);
  return true;
}

}  // namespace

std::optional<PostOps> to_post_ops(const Epilogue& epilogue, const KernelRequest& request,
                                   std::size_t first_operand, bool accumulate,
                                   const OperandDescriber& describe) {
  if (epilogue.steps.size() > kMaxSteps ||
      !std::ranges::all_of(epilogue.steps, &EpilogueStep::is_basic))
    return std::nullopt;
  if (!carries_nan(epilogue) && may_compute_nan(request.in)) return std::nullopt;
  PostOps post_ops;
  std::size_t slot = first_operand;
  for (const EpilogueStep& step : epilogue.steps) {
    if (!step.has_operand()) {
      if (!is_implied(step, epilogue) && !append_activation(post_ops.list, step.activation)) {
        return std::nullopt;
      }
      continue;
    }
    if (accumulate && step.kind == EpilogueStep::Kind::Add && post_ops.list.len() == 0 &&
        request.in.element(slot) == request.out[0].element &&
        request.input_shape(slot) == request.output_shape()) {
      const Quantization units = step.operand.value_or(Quantization{});
      post_ops.list.append_sum(units.scale, static_cast<std::int32_t>(units.zero_point));
      post_ops.accumulated = slot;
    } else if (const std::optional<Desc> desc = describe(slot);
               !desc || !append_binary(post_ops, step, slot, *desc)) {
      return std::nullopt;
    }
    ++slot;
  }
  return post_ops;
}

}  // namespace ingot::onednn
