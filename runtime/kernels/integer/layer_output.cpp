#include "runtime/kernels/integer/layer_output.h"

#include "ir/ops/fused/layers.h"
#include "runtime/kernels/nan_sources.h"
#include "runtime/kernels/vector/rows.h"

namespace ingot::integer {

LayerOutput::LayerOutput(float input_scale, const Epilogue& epilogue, const KernelRequest& request,
                         std::int64_t channels)
    : input_scale_(input_scale),
      channels_(channels),
      pitch_(channels),
      output_(epilogue.output),
      may_compute_nan_(may_compute_nan(request)),
      scales_(channels),
      no_bias_(request.in.has(FusedLayer::kBias) ? 0 : channels) {
  if (plan_passes(epilogue, request)) return;
  passes_ = {Pass{}};
  sweep_.emplace(epilogue, request, FusedLayer::kFirstOperand);
}

std::optional<LayerOutput::Stage> LayerOutput::stage_of(const EpilogueStep& step,
                                                        const KernelRequest& request,
                                                        std::size_t slot) const {
  if (step.kind == EpilogueStep::Kind::Activation) {
    const Activation::Kind kind = step.activation.kind;
    const bool clamps = kind == Activation::Kind::Relu || kind == Activation::Kind::Clip;
    return clamps ? Stage::Clamp : Stage::Activation;
  }
  if (!step.is_basic()) return std::nullopt;
  const Extents shape = request.input_shape(slot);
  const std::int64_t size = element_count(shape);
  const std::int64_t width = shape.empty() ? 1 : shape.back();
  const std::int64_t rows = element_count(request.output_shape()) / channels_;
  if (step.kind == EpilogueStep::Kind::Multiply) {
    if (!step.operand && width == 1 && size == rows) return Stage::RowFactors;
    if (!step.operand && width == channels_ && size == channels_) return Stage::ChannelFactors;
  } else if (!step.operand && width == channels_ && size == channels_) {
    return Stage::ChannelTerms;
  } else if (size == rows * channels_) {
    return Stage::Residual;
  }
  return std::nullopt;
}

bool LayerOutput::plan_passes(const Epilogue& epilogue, const KernelRequest& request) {
  passes_.emplace_back();
  std::size_t slot = FusedLayer::kFirstOperand;
  for (const EpilogueStep& step : epilogue.steps) {
    const std::optional<Stage> stage = stage_of(step, request, slot);
    if (!stage) return false;
    if (*stage < passes_.back().next) passes_.emplace_back();
    Pass& pass = passes_.back();
    pass.next = static_cast<Stage>(static_cast<int>(*stage) + 1);
    if (stage == Stage::ChannelFactors) pass.channel_factors = slot++;
    if (stage == Stage::RowFactors) pass.row_factors = slot++;
    if (stage == Stage::ChannelTerms) pass.channel_terms = slot++;
    if (stage == Stage::Residual) {
      pass.residual = slot++;
      pass.residual_quantization = step.operand;
    }
    if (stage == Stage::Clamp) pass.clamp = step.activation;
    if (stage == Stage::Activation) pass.activation = step.activation;
  }
  if (passes_.back().activation) passes_.emplace_back();
  return true;
}

std::optional<std::size_t> LayerOutput::reusable_input() const {
  if (pitch_ != channels_) return std::nullopt;
  for (const Pass& pass : passes_) {
    if (pass.residual && pass.residual_quantization.has_value() == output_.has_value())
      return pass.residual;
  }
  return std::nullopt;
}

bool LayerOutput::spread_rows(std::int64_t pitch) {
  if (!sweep_) pitch_ = pitch;
  return !sweep_;
}

SumSink LayerOutput::sink(Inputs in, std::byte* target) {
  std::ranges::transform(in[FusedLayer::kWeightScale].values<float>(), scales_.begin(),
                         [factor = input_scale_](float scale) { return scale * factor; });
  return [this, in, target](const SumTile& tile) { write(tile, in, target); };
}

void LayerOutput::add_steps(const Pass& pass, const SumTile& tile, Inputs in,
                            OutputPass& loop) const {
  if (pass.channel_factors)
    loop.channel_factors = &in[*pass.channel_factors].bits<float>()[tile.first_channel];
  if (pass.row_factors) loop.row_factors = &in[*pass.row_factors].bits<float>()[tile.first_row];
  if (pass.channel_terms)
    loop.channel_terms = &in[*pass.channel_terms].bits<float>()[tile.first_channel];
  const std::int64_t start = (tile.first_row * channels_) + tile.first_channel;
  if (pass.residual && pass.residual_quantization) {
    loop.residual = {&in[*pass.residual].bits<std::uint8_t>()[start], channels_};
    loop.residual_quantization = *pass.residual_quantization;
  } else if (pass.residual) {
    loop.real_residual = {&in[*pass.residual].bits<float>()[start], channels_};
  }
  if (pass.clamp && pass.clamp->kind == Activation::Kind::Clip) {
    loop.lowest = pass.clamp->alpha;
    loop.highest = pass.clamp->beta;
  } else if (pass.clamp) {
    loop.lowest = 0;
  }
}

void LayerOutput::write(const SumTile& tile, Inputs in, std::byte* target) const {
  const Rows<float> reals{reinterpret_cast<float*>(tile.sums.first), tile.sums.stride};
  const std::int64_t start = (tile.first_row * pitch_) + tile.first_channel;
  for (const Pass& pass : passes_) {
    OutputPass loop{tile.row_count, tile.channel_count, {reals.first, reals.stride}};
    if (&pass == &passes_.front()) {
      loop.scales = &scales_[tile.first_channel];
      loop.biases = no_bias_.empty() ? &in[FusedLayer::kBias].bits<float>()[tile.first_channel]
                                     : no_bias_.data();
    }
    add_steps(pass, tile, in, loop);
    if (sweep_ || &pass != &passes_.back()) {
      loop.real_target = reals;
    } else if (output_) {
      loop.target = {reinterpret_cast<std::uint8_t*>(target) + start, pitch_};
      loop.target_quantization = *output_;
      loop.refuses_nan = may_compute_nan_;
    } else {
      loop.real_target = {reinterpret_cast<float*>(target) + start, pitch_};
    }
    run_output_pass(loop);
    if (!pass.activation) continue;
    const std::int64_t adjacent_rows = reals.stride == tile.channel_count ? tile.row_count : 1;
    for (std::int64_t row = 0; row < tile.row_count; row += adjacent_rows) {
      activate_row(*pass.activation, reals[row], reals[row], adjacent_rows * tile.channel_count);
    }
  }
  if (!sweep_) return;
  const bool is_one_range = reals.stride == channels_ && tile.channel_count == channels_;
  const std::int64_t adjacent_rows = is_one_range ? tile.row_count : 1;
  for (std::int64_t row = 0; row < tile.row_count; row += adjacent_rows) {
    sweep_->run_range(reals[row], start + (row * channels_), adjacent_rows * tile.channel_count, in,
                      target);
  }
}

}  // namespace ingot::integer
