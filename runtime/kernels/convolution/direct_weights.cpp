#include "runtime/kernels/convolution/direct_weights.h"

#include "ir/convert.h"
#include "ir/int16.h"
#include "ir/ops/fused/layers.h"
#include "runtime/kernels/convolution/groups.h"
#include "runtime/product/int16_rounding.h"

namespace ingot::convolution {
namespace {

using gemm::kWordBytes;
using gemm::Panels;

template <class T>
Panels pack_integers(const Tensor& weights, const WindowRuns& runs, std::int64_t widest) {
  constexpr std::int64_t kInWord = kWordBytes / sizeof(T);
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t channels = weights.shape()[1];
  const std::int64_t taps = runs.count * runs.taps;
  const std::int64_t run_length = round_up(runs.taps * channels, kInWord);
  const T* const source = weights.values<T>().data();
  if (taps == 1 && run_length == channels)
    return Panels::from_columns(source, channels / kInWord, maps, 1, widest);
  std::vector<T> ordered(maps * runs.count * run_length);
  for (std::int64_t i = 0; i < maps * taps; ++i) {
    const T* from = source + (i / taps * channels * taps) + (i % taps);
    T* to = &ordered[(i / runs.taps * run_length) + (i % runs.taps * channels)];
    for (std::int64_t channel = 0; channel < channels; ++channel)
      to[channel] = from[channel * taps];
  }
  return Panels::from_columns(ordered.data(), runs.count * run_length / kInWord, maps, 1, widest);
}

std::optional<DirectWeights> pack_direct(const Tensor& weights, const Tensor* scales,
                                         const WindowRuns& runs,
                                         std::int64_t widest = machine().tile_vectors) {
  const std::int64_t channels = weights.shape()[1];
  if (weights.type() == ElementType::I8) {
    const gemm::Weights bytes{pack_integers<std::int8_t>(weights, runs, widest),
                              &gemm::vnni_int8_tile()};
    return DirectWeights{runs, bytes, bytes.byte_totals()};
  }
  if (weights.type() == ElementType::I16) {
    Panels panels = pack_integers<std::int16_t>(weights, runs, widest);
    if (!gemm::cannot_overflow(panels, gemm::int16_words(channels))) return std::nullopt;
    return DirectWeights{runs, gemm::Weights::of_int16(std::move(panels), *scales)};
  }
  const std::int64_t taps = runs.count * runs.taps;
  const gemm::Weights plain{Panels::from_columns(convert(weights, ElementType::F32).data(),
                                                 channels * taps, weights.shape()[0], taps,
                                                 widest)};
  if (!runs.is_paired) return DirectWeights{runs, plain};
  return DirectWeights{runs,
                       {plain.panels.paired(runs.taps * channels), &gemm::paired_f32_tile()},
                       {},
                       runs.overshoots ? std::optional(plain) : std::nullopt};
}

std::optional<DirectWeights> pack_grouped(const ImageLayer& layer, const Tensor& weights) {
  const std::int64_t own = weights.shape()[1];
  const std::int64_t group_maps = layer.maps / (layer.window.channels / own);
  const std::int64_t widest =
      std::clamp<std::int64_t>(group_maps / machine().lanes, 1, machine().tile_vectors);
  const Panels panels(1, layer.maps, widest);
  const auto channel_of = [&](std::int64_t map) { return map / group_maps * own; };
  std::int64_t slice = 0;
  for (std::int64_t i = 0; i < panels.count(); ++i) {
    const std::int64_t last = panels[i].column + panels[i].columns - 1;
    slice = std::max(slice, channel_of(last) + own - channel_of(panels[i].column));
  }

  std::vector<std::int64_t> firsts;
  std::vector<std::int64_t> first_of_map;
  for (std::int64_t i = 0; i < panels.count(); ++i) {
    firsts.push_back(std::min(channel_of(panels[i].column), layer.window.channels - slice));
    first_of_map.insert(first_of_map.end(), panels[i].columns, firsts.back());
  }
  const Tensor spread = spread_channels(
      weights, slice, [&](std::int64_t map) { return channel_of(map) - first_of_map[map]; });
  std::optional<DirectWeights> packed =
      pack_direct(spread, nullptr, {layer, weights.type(), slice}, widest);
  if (!packed) return std::nullopt;
  packed->first_channels = std::move(firsts);
  packed->mixes_groups = slice > own;
  return packed;
}

bool suits_tiles(const Tensor& weights) {
  return weights.type() != ElementType::I8 ||
         (machine().prefers_vnni() && weights.size() / weights.shape()[0] <= gemm::kDeepestInt8);
}

}  // namespace

WindowRuns::WindowRuns(const ImageLayer& layer, ElementType weights,
                       std::optional<std::int64_t> slice)
    : taps(layer.window.horizontal.dilation == 1 && weights != ElementType::I16 && !slice
               ? layer.window.horizontal.kernel
               : 1),
      count(layer.window.vertical.kernel * layer.window.horizontal.kernel / taps),
      is_paired(kFloats.contains(weights) && Panels::gains_by_pairing(layer.maps) && !slice) {
  const std::int64_t length = taps * slice.value_or(layer.window.channels);
  const std::int64_t bytes = length * layer.input_element_bytes;
  words = is_paired ? round_up(length, 2) : ceil_divide(bytes, kWordBytes);
  overshoots = words * kWordBytes != bytes;
}

std::shared_ptr<const DirectWeights> direct_weights(const ImageLayer& layer,
                                                    const KernelRequest& request) {
  const Tensor& weights = *request.in.constant(FusedConv::kWeights);
  if (!suits_tiles(weights)) return nullptr;
  const Tensor* scales = request.in.constant(FusedConv::kWeightScale);
  const WindowRuns runs(layer, weights.type());
  return request.weights.get_if_made(weights,
                                     formatted("direct {} {}", runs.taps, identity_of(scales)),
                                     [&] { return pack_direct(weights, scales, runs); });
}

std::shared_ptr<const DirectWeights> grouped_weights(const ImageLayer& layer,
                                                     const KernelRequest& request) {
  const Tensor& weights = *request.in.constant(FusedConv::kWeights);
  if (!suits_tiles(weights)) return nullptr;
  const Tensor* scales = request.in.constant(FusedConv::kWeightScale);
  const std::string form = formatted("grouped {} {}", layer.window.channels, identity_of(scales));
  return request.weights.get_if_made(weights, form, [&] {
    return pack_grouped(
        layer, weights.type() == ElementType::I8 ? weights : real_weights(weights, scales));
  });
}

}  // namespace ingot::convolution
