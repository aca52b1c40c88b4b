#include "ir/ops/vision/roi_pool.h"

#include <cmath>

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/dispatch.h"

namespace ingot {
namespace {

/// Far more samples along a bin's side than any image has pixels.
constexpr std::int64_t kMaxSamples = 1 << 20;
/// Models use 0 to 4. A bin's work grows with the square of it, however small the image.
constexpr std::int64_t kMaxSamplingRatio = 256;

/// The output's type, for regions that are rows of `columns` numbers.
Type pooled_type(const Operands& in, std::int64_t columns, const Extents& pooled) {
  in.require_rank(0, 4);
  in.require_rank(1, 2);
  in.require_same_element(0, 2);
  require(!differ(in.dims(1)[1], columns), "a region must have {} numbers, but the regions are {}",
          columns, in.type(1));
  require(pooled.size() == 2 && pooled[0] > 0 && pooled[1] > 0,
          "the pooled shape must be two positive sizes, but is {}", pooled);
  return {in.element(0), Dims{in.dims(1)[0], in.dims(0)[1], pooled[0], pooled[1]}};
}

template <class T>
const T* image_of(const Tensor& images, double index) {
  return images.values<T>().data() +
         (named_image(images, index) * element_count(images.shape(), 1, 4));
}

double larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }

/// The two pixels of one axis between which a sample lies, with their weights.
struct Sample {
  std::array<std::int64_t, 2> index;
  std::array<double, 2> weight;
};

/// A region along one axis. Samples that lie outside the image count as zero, and are left out.
struct Bins {
  std::int64_t samples_per_bin;
  std::vector<std::vector<Sample>> samples;
};

template <class T>
Bins align_bins(const RoiAlign& op, T from, T to, std::int64_t count, std::int64_t size) {
  const bool half_pixel = op.coordinate_transformation_mode == RoiCoordinates::HalfPixel;
  const T shift = half_pixel ? 0.5 : 0;
  const T start = (from * op.spatial_scale) - shift;
  const T length = (to * op.spatial_scale) - shift - start;
  const T step = (half_pixel ? length : std::max<T>(length, 1)) / count;
  require(std::abs(step) <= kMaxSamples, "a region reaches from {} to {}", from, to);
  Bins bins{op.sampling_ratio > 0 ? op.sampling_ratio
                                  : static_cast<std::int64_t>(std::max<T>(std::ceil(step), 0))};
  bins.samples.resize(count);
  for (std::int64_t bin = 0; bin < count; ++bin) {
    StopScope::check();
    for (std::int64_t i = 0; i < bins.samples_per_bin; ++i) {
      const T x = start + (bin * step) + ((i + T{0.5}) * step / bins.samples_per_bin);
      if (x < -1 || x > size || size == 0) continue;
      const double inside = std::clamp<double>(x, 0, size - 1);
      const auto below = static_cast<std::int64_t>(inside);
      const double fraction = inside - below;
      bins.samples[bin].push_back(
          {{below, std::min(below + 1, size - 1)}, {1 - fraction, fraction}});
    }
  }
  return bins;
}

/// As in ONNX's cases, the maximum is over the four weighted pixels of each sample, not their sum.
template <class T>
double pool_samples(RoiPooling mode, const T* plane, std::int64_t width,
                    const std::vector<Sample>& rows, const std::vector<Sample>& columns,
                    std::int64_t count) {
  const bool has_zeros = count == 0 || std::ssize(rows) * std::ssize(columns) < count;
  double result = mode == RoiPooling::Average || has_zeros ? 0 : -HUGE_VAL;
  for (const Sample& y : rows) {
    StopScope::check();
    for (const Sample& x : columns) {
      for (int corner = 0; corner < 4; ++corner) {
        const double term = y.weight[corner / 2] * x.weight[corner % 2] *
                            plane[(y.index[corner / 2] * width) + x.index[corner % 2]];
        result = mode == RoiPooling::Average ? result + term : larger(result, term);
      }
    }
  }
  return mode == RoiPooling::Average && count > 0 ? result / count : result;
}

struct PixelRange {
  std::int64_t begin;
  std::int64_t end;
};

template <class T>
std::vector<PixelRange> pixel_bins(T from, T to, std::int64_t count, std::int64_t size) {
  require(std::isfinite(to - from), "a region reaches from {} to {}", from, to);
  const T start = std::round(from);
  const T step = std::max<T>(std::round(to) - start + 1, 1) / count;
  const auto clip = [&](T x) { return static_cast<std::int64_t>(std::clamp<double>(x, 0, size)); };
  std::vector<PixelRange> bins;
  for (std::int64_t bin = 0; bin < count; ++bin) {
    bins.push_back(
        {clip(start + std::floor(bin * step)), clip(start + std::ceil((bin + 1) * step))});
  }
  return bins;
}

template <class T>
T largest_pixel(const T* plane, std::int64_t width, PixelRange rows, PixelRange columns) {
  if (rows.begin >= rows.end || columns.begin >= columns.end) return 0;
  double largest = -HUGE_VAL;
  for (std::int64_t y = rows.begin; y < rows.end; ++y) {
    StopScope::check();
    for (std::int64_t x = columns.begin; x < columns.end; ++x) {
      largest = larger(largest, plane[(y * width) + x]);
    }
  }
  return static_cast<T>(largest);
}

}  // namespace

std::int64_t named_image(const Tensor& images, double index) {
  require(index >= 0 && index < static_cast<double>(images.shape()[0]),
          "a region names image {} of {}", index, images);
  return static_cast<std::int64_t>(index);
}

RoiTaps RoiAlign::average_taps(float from, float to, std::int64_t bins, std::int64_t size) const {
  const Bins aligned = align_bins(*this, from, to, bins, size);
  RoiTaps all;
  for (const std::vector<Sample>& samples : aligned.samples) {
    std::map<std::int64_t, double> shares;
    for (const Sample& sample : samples) {
      for (const int side : {0, 1}) shares[sample.index[side]] += sample.weight[side];
    }
    std::vector<RoiTap>& taps = all.emplace_back();
    for (const auto& [index, share] : shares) {
      taps.push_back({index, static_cast<float>(share / aligned.samples_per_bin)});
    }
  }
  return all;
}

Types RoiAlign::infer(const Operands& in) const {
  Type type = pooled_type(in, 4, {output_height, output_width});
  in.require_rank(2, 1);
  in.require_element(2, kIntegers);
  require(sampling_ratio >= 0, "the sampling ratio is {}", sampling_ratio);
  if (sampling_ratio > kMaxSamplingRatio) {
    unsupported("the sampling ratio is {}, but the limit is {}", sampling_ratio, kMaxSamplingRatio);
  }
  type.shape->front() = unify(in.dims(1)[0], in.dims(2)[0], "the numbers of regions and indices");
  return {type};
}

void RoiAlign::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const std::int64_t height = in[0].shape()[2];
  const std::int64_t width = in[0].shape()[3];
  dispatch_floats(in[0].type(), [&]<class T>() {
    const T* region = in[1].values<T>().data();
    T* target = out[0].mutable_values<T>().data();
    for (const double index : to_vector<double>(in[2])) {
      const T* plane = image_of<T>(in[0], index);
      const Bins rows = align_bins(*this, region[1], region[3], output_height, height);
      const Bins columns = align_bins(*this, region[0], region[2], output_width, width);
      const std::int64_t count = rows.samples_per_bin * columns.samples_per_bin;
      for (std::int64_t c = 0; c < in[0].shape()[1]; ++c, plane += height * width) {
        for (const std::vector<Sample>& y : rows.samples) {
          for (const std::vector<Sample>& x : columns.samples) {
            *target++ = static_cast<T>(pool_samples(mode, plane, width, y, x, count));
          }
        }
      }
      region += 4;
    }
  });
}

Types MaxRoiPool::infer(const Operands& in) const { return {pooled_type(in, 5, pooled_shape)}; }

void MaxRoiPool::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const std::int64_t height = in[0].shape()[2];
  const std::int64_t width = in[0].shape()[3];
  dispatch_floats(in[0].type(), [&]<class T>() {
    T* target = out[0].mutable_values<T>().data();
    for (std::int64_t r = 0; r < in[1].shape()[0]; ++r) {
      const T* region = in[1].values<T>().data() + (r * 5);
      const T* plane = image_of<T>(in[0], region[0]);
      const auto scaled = [&](int i) -> T { return region[i] * spatial_scale; };
      const std::vector rows = pixel_bins(scaled(2), scaled(4), pooled_shape[0], height);
      const std::vector columns = pixel_bins(scaled(1), scaled(3), pooled_shape[1], width);
      for (std::int64_t c = 0; c < in[0].shape()[1]; ++c, plane += height * width) {
        for (const PixelRange y : rows) {
          for (const PixelRange x : columns) *target++ = largest_pixel(plane, width, y, x);
        }
      }
    }
  });
}

}  // namespace ingot
