#include "runtime/onednn/exactness.h"

#include <numeric>

namespace ingot::onednn {
namespace {

/// On the largest weights, the largest data must give 255 times the sums that ones give.
bool sums_in_32_bits(const LayerProblem& problem, const dnnl::primitive_desc& descriptor) {
  const dnnl::primitive_desc bare =
      problem.describe(problem.data, descriptor.weights_desc(),
                       plain_desc(problem.result_shape, ElementType::F32, problem.channels_last),
                       strict_attributes());
  if (!bare || std::string_view(bare.impl_info_str()) != descriptor.impl_info_str()) return false;
  const auto filled = [](const Desc& desc, int byte) {
    Tensor bytes =
        Tensor::uninitialized(ElementType::U8, {static_cast<std::int64_t>(desc.get_size())});
    std::ranges::fill(bytes.mutable_values<std::uint8_t>(), byte);
    return bytes;
  };
  const Tensor weights =
      reordered(filled(problem.weights, INT8_MAX), problem.weights, bare.weights_desc());
  const Tensor bias = filled(bare.weights_desc(1), 0);
  Tensor sums = Tensor::uninitialized(ElementType::F32, problem.result_shape);
  Primitive probe(bare);
  probe.set(DNNL_ARG_WEIGHTS, weights.data());
  if (problem.has_bias) probe.set(DNNL_ARG_BIAS, bias.data());
  probe.set(DNNL_ARG_DST, sums.mutable_data());
  const auto total_for = [&](int code) {
    const Tensor data = filled(bare.src_desc(), code);
    probe.set(DNNL_ARG_SRC, data.data());
    probe.execute(allocate_aligned(probe.scratch_bytes()).get());
    return std::reduce(sums.values<float>().begin(), sums.values<float>().end(), 0.0);
  };
  // A pair that saturates loses half of its sum, and f32 far less than this.
  constexpr double kRounding = 1e-6;
  return total_for(UINT8_MAX) >= (1 - kRounding) * UINT8_MAX * total_for(1);
}

}  // namespace

std::shared_ptr<const bool> proof_of_exactness(const LayerProblem& problem,
                                               const KernelRequest& request,
                                               const dnnl::primitive_desc& descriptor) {
  const Tensor& weights = *request.in.constant(FusedLayer::kWeights);
  const std::string form = fingerprint(problem.weights) + descriptor.impl_info_str();
  const auto is_exact = request.weights.get(weights, form, [&] {
    return (problem.pair_layout && pairs_cannot_saturate(weights, *problem.pair_layout)) ||
           sums_in_32_bits(problem, descriptor);
  });
  return *is_exact ? is_exact : nullptr;
}

}  // namespace ingot::onednn
