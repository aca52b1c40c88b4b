// Turns tiles of sums into an int8 layer's output: scales, bias and the whole epilogue.
#pragma once

#include "runtime/kernels/integer/output_loops.h"
#include "runtime/kernels/vector/epilogue_sweep.h"

namespace ingot::integer {

/// The usual epilogues take one pass over a tile, and one more after each activation that is no
/// clamp. Any other is left to an EpilogueSweep, row by row.
class LayerOutput {
 public:
  /// The result has the size of the request's output, in rows of `channels`.
  LayerOutput(float input_scale, const Epilogue& epilogue, const KernelRequest& request,
              std::int64_t channels);

  /// As in Kernel.
  std::optional<std::size_t> reusable_input() const;
  bool spread_rows(std::int64_t pitch);

  /// The sink for one run, which writes to `target`.
  SumSink sink(Inputs in, std::byte* target);

 private:
  /// The steps of an OutputPass, in their order.
  enum class Stage { ChannelFactors, RowFactors, ChannelTerms, Residual, Clamp, Activation, Done };

  /// Operands are given by their slots.
  struct Pass {
    Stage next = Stage::ChannelFactors;
    std::optional<std::size_t> channel_factors;
    std::optional<std::size_t> row_factors;
    std::optional<std::size_t> channel_terms;
    std::optional<std::size_t> residual;
    std::optional<Quantization> residual_quantization;
    std::optional<Activation> clamp;
    std::optional<Activation> activation;
  };

  std::optional<Stage> stage_of(const EpilogueStep& step, const KernelRequest& request,
                                std::size_t slot) const;
  bool plan_passes(const Epilogue& epilogue, const KernelRequest& request);
  void add_steps(const Pass& pass, const SumTile& tile, Inputs in, OutputPass& loop) const;
  void write(const SumTile& tile, Inputs in, std::byte* target) const;

  float input_scale_;
  std::int64_t channels_;
  std::int64_t pitch_;
  std::optional<Quantization> output_;
  bool may_compute_nan_;
  std::vector<Pass> passes_;
  std::optional<EpilogueSweep> sweep_;
  std::vector<float> scales_;
  std::vector<float> no_bias_;
};

}  // namespace ingot::integer
