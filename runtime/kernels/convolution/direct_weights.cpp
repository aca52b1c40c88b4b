#include "runtime/kernels/convolution/direct_weights.h"

#include "ir/convert.h"
#include "ir/ops/fused/layers.h"
#include "runtime/product/int16_rounding.h"

namespace ingot::convolution {
namespace {

using gemm::kWordBytes;
using gemm::Panels;

template <class T>
Panels pack_integers(const Tensor& weights, const WindowRuns& runs) {
  constexpr std::int64_t kInWord = kWordBytes / sizeof(T);
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t channels = weights.shape()[1];
  const std::int64_t taps = runs.count * runs.taps;
  const std::int64_t run_length = round_up(runs.taps * channels, kInWord);
  const T* const source = weights.values<T>().data();
  if (taps == 1 && run_length == channels)
    return Panels::from_columns(source, channels / kInWord, maps);
  std::vector<T> ordered(maps * runs.count * run_length);
  for (std::int64_t i = 0; i < maps * taps; ++i) {
    const T* from = source + (i / taps * channels * taps) + (i % taps);
    T* to = &ordered[(i / runs.taps * run_length) + (i % runs.taps * channels)];
    for (std::int64_t channel = 0; channel < channels; ++channel)
      to[channel] = from[channel * taps];
  }
  return Panels::from_columns(ordered.data(), runs.count * run_length / kInWord, maps);
}

std::optional<DirectWeights> pack_direct(const Tensor& weights, const Tensor* scales,
                                         const WindowRuns& runs) {
  const std::int64_t channels = weights.shape()[1];
  if (weights.type() == ElementType::I8) {
    const gemm::Weights bytes{pack_integers<std::int8_t>(weights, runs), &gemm::vnni_int8_tile()};
    return DirectWeights{bytes, bytes.byte_totals()};
  }
  if (weights.type() == ElementType::I16) {
    Panels panels = pack_integers<std::int16_t>(weights, runs);
    if (!gemm::cannot_overflow(panels, gemm::int16_words(channels))) return std::nullopt;
    return DirectWeights{gemm::Weights::of_int16(std::move(panels), *scales)};
  }
  const std::int64_t taps = runs.count * runs.taps;
  const gemm::Weights plain{Panels::from_columns(convert(weights, ElementType::F32).data(),
                                                 channels * taps, weights.shape()[0], taps)};
  if (!runs.is_paired) return DirectWeights{plain};
  return DirectWeights{{plain.panels.paired(runs.taps * channels), &gemm::paired_f32_tile()},
                       {},
                       runs.overshoots ? std::optional(plain) : std::nullopt};
}

}  // namespace

WindowRuns::WindowRuns(const ImageLayer& layer, ElementType weights)
    : taps(layer.window.horizontal.dilation == 1 && weights != ElementType::I16
               ? layer.window.horizontal.kernel
               : 1),
      count(layer.window.vertical.kernel * layer.window.horizontal.kernel / taps),
      is_paired(kFloats.contains(weights) && Panels::gains_by_pairing(layer.maps)),
      words(is_paired ? round_up(taps * layer.window.channels, 2)
                      : ceil_divide(taps * layer.input_pixel_bytes(), kWordBytes)),
      overshoots(words * kWordBytes != taps * layer.input_pixel_bytes()) {}

std::shared_ptr<const DirectWeights> direct_weights(const ImageLayer& layer,
                                                    const KernelRequest& request) {
  const Tensor& weights = *request.in.constant(FusedConv::kWeights);
  if (weights.type() == ElementType::I8 &&
      (!machine().prefers_vnni() || weights.size() / layer.maps > gemm::kDeepestInt8)) {
    return nullptr;
  }
  const Tensor* scales = request.in.constant(FusedConv::kWeightScale);
  const WindowRuns runs(layer, weights.type());
  return request.weights.get_if_made(weights,
                                     formatted("direct {} {}", runs.taps, identity_of(scales)),
                                     [&] { return pack_direct(weights, scales, runs); });
}

}  // namespace ingot::convolution
