#include "runtime/kernels/image/grid_sample.h"

#include <cmath>

#include "ir/ops/vision/grid_sample.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/finite_guard.h"

namespace ingot {
namespace {

/// The points whose corners are found once for all channels.
constexpr std::int64_t kPointBlock = 256;

/// Up to this size, every index along an axis is exact in f32.
constexpr std::int64_t kLongestAxis = std::int64_t{1} << 24;

/// The two elements around a coordinate. One in the padding of zeros has no weight.
struct Neighbours {
  std::array<std::int64_t, 2> index;
  std::array<float, 2> weight;
};

Neighbours neighbours_of(const GridSample& op, float normalized, std::int64_t size) {
  const auto length = static_cast<float>(size);
  const float x = op.align_corners ? (normalized + 1) / 2 * (length - 1)
                                   : (((normalized + 1) * length) - 1) / 2;
  if (std::isnan(x)) return {{0, 0}, {x, x}};
  const float near = op.padding_mode == GridPadding::Border ? std::clamp(x, 0.0F, length - 1)
                                                            : std::clamp(x, -1.0F, length);
  const std::int64_t below = near < 0 ? -1 : static_cast<std::int64_t>(near);
  const float fraction = near - static_cast<float>(below);
  return {{std::clamp<std::int64_t>(below, 0, size - 1), std::min(below + 1, size - 1)},
          {below >= 0 && below < size ? 1 - fraction : 0, below + 1 < size ? fraction : 0}};
}

struct Corners {
  std::array<std::int64_t, 4> offset;
  std::array<float, 4> weight;

  float blend(const float* plane) const {
    return ((weight[0] * plane[offset[0]]) + (weight[1] * plane[offset[1]])) +
           ((weight[2] * plane[offset[2]]) + (weight[3] * plane[offset[3]]));
  }
};

class GridSampleKernel final : public Kernel {
 public:
  GridSampleKernel(const GridSample& op, const Extents& data, std::int64_t points)
      : op_(op), channels_(data[1]), height_(data[2]), width_(data[3]), points_(points) {}

  std::string name() const override { return "vector:grid_sample"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* data = in[0].bits<float>().data();
    const float* grid = in[1].bits<float>().data();
    float* result = out[0].mutable_bits<float>().data();
    const std::int64_t blocks = ceil_divide(points_, kPointBlock);
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t job = begin; job < end; ++job) {
        const std::int64_t image = job / blocks;
        const std::int64_t start = job % blocks * kPointBlock;
        sample(data + (image * channels_ * height_ * width_),
               grid + (2 * ((image * points_) + start)), std::min(kPointBlock, points_ - start),
               result + (image * channels_ * points_) + start);
      }
    };
    parallel_for(in[0].shape()[0] * blocks, 4 * channels_ * std::min(kPointBlock, points_), work);
  }

 private:
  void sample(const float* image, const float* grid, std::int64_t count, float* result) const {
    std::array<Corners, kPointBlock> corners;
    for (std::int64_t i = 0; i < count; ++i) {
      const Neighbours x = neighbours_of(op_, grid[2 * i], width_);
      const Neighbours y = neighbours_of(op_, grid[(2 * i) + 1], height_);
      for (std::size_t k = 0; k < 4; ++k) {
        corners[i].offset[k] = (y.index[k / 2] * width_) + x.index[k % 2];
        corners[i].weight[k] = y.weight[k / 2] * x.weight[k % 2];
      }
    }
    for (std::int64_t channel = 0; channel < channels_; ++channel) {
      const float* plane = image + (channel * height_ * width_);
      float* row = result + (channel * points_);
      for (std::int64_t i = 0; i < count; ++i) row[i] = corners[i].blend(plane);
    }
  }

  GridSample op_;
  std::int64_t channels_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t points_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_grid_sample(const KernelRequest& request) {
  const GridSample& op = *request.op.as<GridSample>();
  const Extents data = request.input_shape(0);
  if (data.size() != 4 || op.mode != Interpolation::Linear ||
      op.padding_mode == GridPadding::Reflection || request.in.element(1) != ElementType::F32 ||
      std::max(data[2], data[3]) > kLongestAxis) {
    return nullptr;
  }
  const std::int64_t points = element_count(request.output_shape(), 2, 4);
  return guard_for_finite_data(request, std::make_unique<GridSampleKernel>(op, data, points));
}

}  // namespace ingot
