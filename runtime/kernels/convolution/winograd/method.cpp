#include "runtime/kernels/convolution/winograd/method.h"

#include <cmath>

#include "runtime/kernels/convolution/winograd/tap_product.h"
#include "runtime/product/tile.h"

namespace ingot::winograd {
namespace {

using gemm::kWordBytes;

// Costs are in the time of one vector multiply-add, and for one channel and one vector of maps.

/// To transform one vector of a patch or of a tile, with its loads and stores.
constexpr double kTransformCost = 350;
/// With scaling the points.
constexpr double kInt16TransformCost = 450;
/// What one core reads from main memory in the time of an instruction, while it computes.
constexpr double kBytesPerInstruction = 1.6;
/// The product from the taps loads more than a plain one does, and reaches less of the peak.
constexpr double kTapProductSlowdown = 1.4;
/// A smaller gain does not pay for the lost precision.
constexpr double kLeastGain = 1.1;

// Blocks are small if the weights then stay in the cache too. Otherwise they are so large that
// reading the weights for each block takes less time than multiplying them.
constexpr std::int64_t kSmallBlock = 18;
constexpr std::int64_t kTapBlock = 4 * kTileGroup;

double real(std::int64_t number) { return static_cast<double>(number); }

/// Mixing the kernel's rows takes 18 instructions, and each row's points 6 for each group of tiles.
double tap_instructions(std::int64_t tiles) {
  constexpr std::int64_t kMixing = 18;
  return kTapProductSlowdown *
         real(kMixing + (ceil_divide(tiles, kTileGroup) * kPoints * (kTileGroup + 1)));
}

}  // namespace

std::optional<Method> choose_method(const ImageLayer& layer, bool is_int16) {
  const ImageWindow& window = layer.window;
  for (const WindowAxis& axis : {window.vertical, window.horizontal}) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1) return std::nullopt;
  }
  Method method{ceil_divide(window.vertical.output, kTile),
                ceil_divide(window.horizontal.output, kTile)};
  method.tiles = window.images * method.tiles_down * method.tiles_across;

  const std::int64_t vector_bytes = machine().lanes * (is_int16 ? 2 : kWordBytes);
  const double tile_cost = is_int16 ? gemm::scaled_int16_tile().cost : 1;
  const std::int64_t map_vectors = vectors_for(layer.maps);
  const auto cost = [&](double instructions, std::int64_t weight_vectors) {
    return std::max(tile_cost * instructions,
                    real(weight_vectors * vector_bytes) / kBytesPerInstruction);
  };
  const double paired_share = !is_int16 && gemm::Panels::gains_by_pairing(layer.maps)
                                  ? real(vectors_for(2 * layer.maps)) / real(2 * map_vectors)
                                  : 1;
  const double direct = cost(paired_share * real(kTaps * window.output_pixels()), kTaps);
  const double from_points = cost(real(kPoints * method.tiles), kPoints);
  const double from_taps = is_int16 ? HUGE_VAL : cost(tap_instructions(method.tiles), kTaps);
  const double transforms = (is_int16 ? kInt16TransformCost : kTransformCost) *
                            real(method.tiles * (vectors_for(window.channels) + map_vectors)) /
                            real(window.channels * map_vectors);
  if (kLeastGain * (std::min(from_taps, from_points) + transforms) > direct) return std::nullopt;

  method.reads_taps = from_taps < from_points;
  const bool stays =
      kPoints * window.channels * map_vectors * vector_bytes <= machine().cache_bytes / 2;
  method.block =
      method.reads_taps ? kTapBlock : std::min(method.tiles, stays ? kSmallBlock : kLargestBlock);
  return method;
}

}  // namespace ingot::winograd
