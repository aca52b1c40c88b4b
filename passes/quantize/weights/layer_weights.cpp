#include "passes/quantize/weights/layer_weights.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/linear/matmul.h"
#include "ir/partial_sums.h"
#include "ir/strided_copy.h"
#include "passes/quantize/weights/rounding.h"

namespace ingot {
namespace {

constexpr int kLargestInt4 = 7;
constexpr std::int64_t kInt4Block = 32;

/// The SQNR that a layer's weights have to keep. Long runs save time in proportion to the work,
/// given here as a multiple of the average layer's, so small layers give up less. So do the layers
/// of a compact model, which has few weights to spare.
double wanted_decibels(double relative_work, double model_weights) {
  constexpr double kUsual = 35.5;
  constexpr double kMostForLittleWork = 12;
  constexpr double kMostForMuchWork = -2;
  constexpr double kLargeModel = 2e7;
  constexpr double kForCompactModel = 3;
  return kUsual +
         std::clamp(-10 * std::log10(relative_work), kMostForMuchWork, kMostForLittleWork) +
         (kForCompactModel * std::clamp(std::log10(kLargeModel / model_weights), 0.0, 1.0));
}

/// The longest runs that keep `wanted`, or that cost next to nothing.
int choose_pairs(const Rounder& rounder, RoundingTask task, double wanted, WeightRange range) {
  constexpr double kNextToNothing = 1;
  // Bounded pairs cost at most 6 dB. A layer suffers if they cost half of that and leave it poor.
  constexpr double kFelt = 3;
  constexpr double kPoor = 35;
  const auto decibels = [&](int pairs) {
    task.grid.pairs = pairs;
    return rounder.expected_decibels(task);
  };
  const double with_pairs = decibels(1);
  if (range == WeightRange::Shaped && with_pairs < kPoor && decibels(0) > with_pairs + kFelt)
    return 0;
  for (int pairs = kMostPairsInRun; pairs > 1; pairs /= 2) {
    if (decibels(pairs) >= std::min(wanted, with_pairs - kNextToNothing)) return pairs;
  }
  return 1;
}

/// What rounding takes from the mean of each output channel.
std::vector<double> lost_means(const Layer& layer, const WeightMatrix& matrix,
                               const RoundedRows& rounded, std::int64_t block,
                               const std::vector<double>& means) {
  const auto* gemm = layer.node->op().as<Gemm>();
  const std::span<const std::int8_t> codes = rounded.codes.values<std::int8_t>();
  const std::span<const float> scales = rounded.scales.values<float>();
  const std::int64_t length = matrix.length();
  const std::int64_t blocks = rounded.scales.shape()[1];
  const std::int64_t width = block > 0 ? block : length;
  std::vector<double> lost(matrix.rows());
  for (std::int64_t row = 0; row < matrix.rows(); ++row) {
    const std::span<const float> weights = matrix.row(row);
    const double* mean = &means[matrix.group_of(row) * length];
    for (std::int64_t index = 0; index < blocks; ++index) {
      const double scale = scales[(row * blocks) + index];
      for (std::int64_t step = index * width; step < std::min((index + 1) * width, length);
           ++step) {
        lost[row] += (weights[step] - (codes[(row * length) + step] * scale)) * mean[step];
      }
    }
    if (gemm != nullptr) lost[row] *= gemm->alpha;
  }
  return lost;
}

QuantizedWeights stored_form(const Layer& layer, std::size_t slot, const RoundedRows& rounded,
                             const RoundingTask& task) {
  const Permutation order = layer.weight_order();
  const Tensor codes = in_weight_shape(rounded.codes, layer, slot);
  if (task.block > 0) {
    return {convert(codes, ElementType::I4), in_weight_shape(rounded.scales, layer, slot),
            order.back(), task.block};
  }
  const Tensor scales = rounded.scales.reshaped({rounded.scales.size()});
  return {codes, task.shares_scale ? Tensor::scalar(scales.values<float>()[0]) : scales,
          order.front()};
}

bool takes_bias_shift(const Layer& layer, const InputMoments& moments,
                      const QuantizeOptions& options) {
  // A transposed convolution's error has another mean at each position within its stride.
  return options.uses(Recovery::BiasCorrection) && !moments.mean.empty() &&
         layer.kind != LayerKind::TransposedConvolution && layer.bias();
}

bool have_same_matrices(const Layer& a, const Layer& b) {
  const auto are_same = [&](std::size_t a_slot, std::size_t b_slot) {
    const Tensor& first = *a.node->input(a_slot)->constant();
    const Tensor& second = *b.node->input(b_slot)->constant();
    if (permute(first.shape(), a.weight_order()) != permute(second.shape(), b.weight_order()))
      return false;
    if (a.weight_order() == b.weight_order()) return first == second;
    return first.rank() == 2 && first.values<float>()[0] == second.values<float>()[0] &&
           transposed(first, {1, 0}) == second;
  };
  return a.groups() == b.groups() &&
         (a.kind == LayerKind::Convolution) == (b.kind == LayerKind::Convolution) &&
         std::ranges::equal(a.weight_slots(), b.weight_slots(), are_same);
}

/// Shared weights have to suit every reader's inputs. But a table has none, and the branches of an
/// If that hold copies of one layer see the same kind.
const InputMoments* common_moments(const std::vector<std::size_t>& sharers,
                                   const std::vector<Layer>& layers,
                                   const std::vector<InputMoments>& moments) {
  const auto reads_beside_first = [&](std::size_t index) {
    return layers[index].kind != LayerKind::Table &&
           layers[index].graph == layers[sharers[0]].graph;
  };
  return std::ranges::count_if(sharers, reads_beside_first) <= 1 ? &moments.front() : nullptr;
}

}  // namespace

std::vector<std::vector<std::size_t>> layers_by_weights(const std::vector<Layer>& layers,
                                                        const QuantizationPlan& plan) {
  std::vector<std::vector<std::size_t>> lists;
  // Tables come last, so that a tied one joins its product.
  for (const bool takes_tables : {false, true}) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (!plan.layers[i].is_quantized() || (layers[i].kind == LayerKind::Table) != takes_tables)
        continue;
      const auto alike = std::ranges::find_if(lists, [&](const std::vector<std::size_t>& list) {
        // Weights for bytes may be coarser than a table should be.
        return (!takes_tables || !plan.layers[list.front()].is_int8() ||
                layers[i].weights() == layers[list.front()].weights()) &&
               have_same_matrices(layers[list.front()], layers[i]);
      });
      (alike != lists.end() ? *alike : lists.emplace_back()).push_back(i);
    }
  }
  return lists;
}

void quantize_weights(const std::vector<std::size_t>& sharers, const std::vector<Layer>& layers,
                      const std::vector<InputMoments>& moments, const QuantizeOptions& options,
                      QuantizationPlan& plan) {
  const Layer& first = layers[sharers.front()];
  double work = 0;
  for (const std::size_t index : sharers) {
    work += plan.layers[index].is_int8() ? plan.layers[index].work_share : 0;
  }
  const bool is_int8 =
      std::ranges::any_of(sharers, [&](std::size_t index) { return plan.layers[index].is_int8(); });
  const InputMoments unknown;

  for (const std::size_t slot : first.weight_slots()) {
    const WeightMatrix matrix = WeightMatrix::of(first, slot);
    // A recurrent layer's second weights meet its float state.
    const bool meets_data = slot == first.weight_slots().front();
    const bool meets_bytes = is_int8 && meets_data;
    const InputMoments* common = common_moments(sharers, layers, moments);
    const InputMoments& inputs = meets_data && common != nullptr ? *common : unknown;
    const Rounder rounder(matrix, inputs, takes_bias_shift(first, inputs, options));
    RoundingTask task{.shares_scale = !options.per_channel};
    if (options.mode == QuantizeMode::WeightsInt4 && first.weight_shape().size() == 2) {
      task = {{.largest = kLargestInt4, .has_spare_code = true}, kInt4Block};
    } else if (meets_bytes && !first.is_depthwise() && options.weight_range != WeightRange::Full) {
      task.grid.bounds_neighbours = matrix.depth % 2 == 1 && matrix.taps() > 1;
      const double wanted = wanted_decibels(
          work * static_cast<double>(layers.size()),
          static_cast<double>(matrix.values.size()) / plan.layers[sharers.front()].weight_share);
      const bool has_long_runs =
          first.kind == LayerKind::Convolution || first.kind == LayerKind::Product;
      task.grid.pairs =
          has_long_runs ? choose_pairs(rounder, task, wanted, options.weight_range) : 1;
    }
    const RoundedRows rounded = rounder.round(task);
    std::map<Permutation, QuantizedWeights> stored;
    for (std::size_t i = 0; i < sharers.size(); ++i) {
      const Layer& layer = layers[sharers[i]];
      LayerPlan& result = plan.layers[sharers[i]];
      const auto [form, is_new] = stored.try_emplace(layer.weight_order());
      if (is_new)
        form->second =
            stored_form(layer, layer.weight_slots()[result.weights.size()], rounded, task);
      result.weights.push_back(form->second);
      if (meets_bytes) result.pairs_in_run = task.grid.pairs;
      if (takes_bias_shift(layer, moments[i], options)) {
        result.bias_shift = lost_means(layer, matrix, rounded, task.block, moments[i].mean);
      }
    }
  }
}

}  // namespace ingot
