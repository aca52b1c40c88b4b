// All channels share a region's samples. So a few channels at a time are laid side by side, and
// each sample then reads whole vectors.
#include "runtime/kernels/image/roi_align.h"

#include "ir/convert.h"
#include "ir/ops/vision/roi_pool.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/finite_guard.h"

namespace ingot {
namespace {

/// One cache line. The compiler vectorizes loops of this fixed length.
constexpr std::int64_t kGroup = 16;
using Pixel = std::array<float, kGroup>;

/// A bin costs the reference kernel at least as much as copying this many pixels.
constexpr std::int64_t kPixelsPerBin = 16;

struct Region {
  std::int64_t image;
  RoiTaps rows;
  RoiTaps columns;
};

class RoiAlignKernel final : public Kernel {
 public:
  RoiAlignKernel(const RoiAlign& op, const Extents& images)
      : op_(op), images_(images), area_(images[2] * images[3]) {}

  std::string name() const override { return "vector:roi_align"; }
  std::size_t scratch_bytes() const override { return thread_count() * area_ * sizeof(Pixel); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::vector<Region> regions = read_regions(in);
    const std::int64_t channels = images_[1];
    const std::int64_t bins = op_.output_height * op_.output_width;
    const std::int64_t groups = ceil_divide(channels, kGroup);
    parallel_for(images_[0] * groups, area_ * kGroup, [&](std::int64_t begin, std::int64_t end) {
      Pixel* pixels = reinterpret_cast<Pixel*>(scratch) + (thread_index() * area_);
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t image = task / groups;
        const std::int64_t first = task % groups * kGroup;
        const std::int64_t count = std::min(kGroup, channels - first);
        interleave(&in[0].bits<float>()[((image * channels) + first) * area_], count, pixels);
        for (std::int64_t i = 0; i < std::ssize(regions); ++i) {
          if (regions[i].image != image) continue;
          pool(regions[i], pixels, count,
               &out[0].mutable_bits<float>()[((i * channels) + first) * bins]);
        }
      }
    });
  }

 private:
  std::vector<Region> read_regions(Inputs in) const {
    std::vector<Region> regions;
    const float* box = in[1].values<float>().data();
    for (const double index : to_vector<double>(in[2])) {
      regions.push_back({named_image(in[0], index),
                         op_.average_taps(box[1], box[3], op_.output_height, images_[2]),
                         op_.average_taps(box[0], box[2], op_.output_width, images_[3])});
      box += 4;
    }
    return regions;
  }

  void interleave(const float* planes, std::int64_t count, Pixel* pixels) const {
    for (std::int64_t at = 0; at < area_; ++at) {
      pixels[at] = {};
      for (std::int64_t c = 0; c < count; ++c) pixels[at][c] = planes[(c * area_) + at];
    }
  }

  void pool(const Region& region, const Pixel* pixels, std::int64_t count, float* target) const {
    const std::int64_t bins = op_.output_height * op_.output_width;
    for (const std::vector<RoiTap>& rows : region.rows) {
      for (const std::vector<RoiTap>& columns : region.columns) {
        Pixel sums{};
        for (const RoiTap& y : rows) {
          for (const RoiTap& x : columns) {
            const Pixel& pixel = pixels[(y.index * images_[3]) + x.index];
            const float weight = y.weight * x.weight;
#pragma GCC unroll 16
            for (std::int64_t c = 0; c < kGroup; ++c) sums[c] += weight * pixel[c];
          }
        }
        for (std::int64_t c = 0; c < count; ++c) target[c * bins] = sums[c];
        ++target;
      }
    }
  }

  RoiAlign op_;
  Extents images_;
  std::int64_t area_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_roi_align(const KernelRequest& request) {
  const RoiAlign& op = *request.op.as<RoiAlign>();
  const Extents images = request.input_shape(0);
  if (op.mode != RoiPooling::Average ||
      element_count(request.output_shape()) < element_count(images) / kPixelsPerBin) {
    return nullptr;
  }
  return guard_for_finite_data(request, std::make_unique<RoiAlignKernel>(op, images));
}

}  // namespace ingot
