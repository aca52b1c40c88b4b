#include "passes/stages.h"

#include "ir/inference.h"
#include "ir/ops/fused/cache_update.h"
#include "ir/ops/normalization/softmax.h"
#include "passes/fuse/passes.h"
#include "passes/fuse/shared_constants.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// One pass's result is often another's chance. Real models settle in two or three rounds.
constexpr int kMaxSimplifyRounds = 8;

std::vector<Pass> simplify_passes() {
  return {
      remove_dead_code(),
      fold_constants(),
      inline_branches(),
      simplify_captures(),
      remove_identities(),
      // While the types still tell how far the constants were rounded.
      recognize_activations(),
      widen_half_floats(),
      remove_no_ops(),
      merge_casts(),
      merge_clips(),
      merge_slices_and_concats(),
      simplify_reshapes(),
      fold_shapes(),
      // From here on, values that are equal are the same, as patterns expect.
      merge_duplicates(),
      recognize_activations(),
      recognize_softmax(),
      recognize_normalizations(),
      complete_normalizations(),
      recognize_global_pooling(),
      fold_batch_normalization(),
      fold_scales_and_shifts(),
      fold_pads(),
      simplify_matrix_products(),
  };
}

/// These respell patterns that the passes above look for, so they wait until those have settled.
std::vector<Pass> late_simplify_passes() {
  return {
      cancel_transposes(),      unwrap_layers(),
      fold_input_scales(),      recognize_splits(),
      recognize_lookups(),      drop_subnormal_weights(),
      recognize_row_scatters(), convolve_before_upsampling(),
      merge_linear_layers(),
  };
}

std::vector<Pass> early_fuse_passes() {
  return {
      expand_quantized_operators(), expand_dynamic_layers(), use_unsigned_activations(),
      fuse_row_quantization(),      repeat_window_masks(),   stack_attention(),
      compute_only_what_is_read(),
  };
}

/// What gains once sizes are known to be equal.
std::vector<Pass> size_passes() {
  return {fold_constants(), remove_no_ops(),    simplify_reshapes(),
          fold_shapes(),    merge_duplicates(), recognize_splits()};
}

/// The fallback is the graph without these, and without `assume_decoder_sizes`.
std::vector<Pass> assuming_passes() {
  return {assume_full_caches(), fuse_attention(), assume_sizes()};
}

std::vector<Pass> fuse_passes() {
  return {
      // The assumptions settle sizes, which frees reshapes from the nodes that read shapes.
      fold_shapes(),
      fuse_rotary(),
      simplify_reshapes(),
      fuse_rotary(),
      // Keys that are no longer transposed may equal an output for the cache.
      merge_duplicates(),
      absorb_attention_heads(),
      simplify_reshapes(),
      // Attention that is in one piece lets selections through to its queries.
      compute_only_what_is_read(),
      lower_layers(),
      hoist_quantization(),
      absorb_dequantization(),
      quantize_conv_transposes(),
      quantize_recurrent_layers(),
      fuse_epilogues(),
      unwrap_matmuls(),
      fuse_epilogues(),
      keep_weights_quantized(),
      merge_attention_projections(),
      start_elementwise_sweeps(),
      hoist_activations(),
      fuse_epilogues(),
      fuse_normalizations(),
      fuse_normalized_quantization(),
      start_chains(),
      hoist_quantization(),
      absorb_quantization(),
      sweep_conversions(),
      split_convolutions(),
      join_tokens_and_pictures(),
      use_channels_last(),
      // Tidies up the transposes that the layout left.
      simplify_reshapes(),
      fold_constants(),
      hoist_sweeps(),
      fold_picture_tables(),
      merge_slices_and_concats(),
  };
}

/// Spares most graphs the copy for a fallback.
bool may_attend(const Graph& graph) {
  return any_node(graph, [](const Node& node) { return is_any_of<Softmax, CacheUpdate>(node); });
}

void check_names(const PassOptions& options) {
  const std::vector<PassDescription> passes = describe_passes();
  for (const std::string& name : options.disabled) {
    if (std::ranges::count(passes, name, &PassDescription::name) > 0) continue;
    std::vector<std::string> names;
    for (const PassDescription& pass : passes) names.emplace_back(pass.name);
    invalid("there is no pass {}; the passes are {}", quote(name), join(names));
  }
}

}  // namespace

std::vector<PassDescription> describe_passes() {
  std::vector<PassDescription> descriptions;
  for (const auto& [stage, passes] :
       {std::pair("simplify", simplify_passes()), std::pair("simplify", late_simplify_passes()),
        std::pair("fuse", early_fuse_passes()),
        std::pair("fuse", std::vector{assume_decoder_sizes()}),
        std::pair("fuse", assuming_passes()), std::pair("fuse", fuse_passes()),
        std::pair("fuse", std::vector{skip_padding()})}) {
    for (const Pass& pass : passes) {
      if (std::ranges::count(descriptions, pass.name, &PassDescription::name) == 0) {
        descriptions.push_back({stage, pass.name, pass.summary});
      }
    }
  }
  return descriptions;
}

PassLog simplify(Graph& graph, const PassOptions& options) {
  check_names(options);
  PassLog log;
  const auto settle = [&] {
    run_until_settled(simplify_passes(), kMaxSimplifyRounds, graph, options, log);
  };
  settle();
  for (int round = 0; round < kMaxSimplifyRounds; ++round) {
    if (run_passes(late_simplify_passes(), graph, options, log) == 0) break;
    settle();
  }
  return log;
}

PassLog fuse(Graph& graph, const PassOptions& options, const SixteenBits& narrow) {
  check_names(options);
  PassLog log;
  run_passes(early_fuse_passes(), graph, options, log);
  std::unique_ptr<Graph> fallback =
      may_attend(graph) ? std::make_unique<Graph>(graph.clone()) : nullptr;
  Types declared;
  for (const GraphInput& input : graph.inputs()) declared.push_back(input.value->type);
  const bool is_decoder = fallback && run_passes({assume_decoder_sizes()}, graph, options, log) > 0;
  if (is_decoder) run_until_settled(size_passes(), kMaxSimplifyRounds, graph, options, log);
  run_passes(assuming_passes(), graph, options, log);
  if (is_decoder) run_until_settled(size_passes(), kMaxSimplifyRounds, graph, options, log);
  if (std::ranges::none_of(log, &PassRecord::assumes)) fallback.reset();
  std::vector<Pass> passes = fuse_passes();
  if (!narrow.layers.empty() || narrow.has_attention) passes.push_back(use_sixteen_bits(narrow));
  passes.push_back(skip_padding());
  run_passes(passes, graph, options, log);
  if (is_decoder) {
    // The inputs may have any sizes, since the fallback takes the others.
    for (std::size_t i = 0; i < declared.size(); ++i) graph.inputs()[i].value->type = declared[i];
    refresh_types(graph);
  }
  if (fallback) {
    PassLog unreported;
    run_passes(passes, *fallback, {.disabled = options.disabled}, unreported);
    share_constants(graph, *fallback);
    if (!graph.fallback) graph.fallback = std::move(fallback);
  }
  return log;
}

}  // namespace ingot
