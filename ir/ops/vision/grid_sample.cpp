#include "ir/ops/vision/grid_sample.h"

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

/// A point has up to four taps along each axis, so their number grows as a power.
constexpr std::int64_t kMaxSpatialAxes = 8;

struct Tap {
  std::int64_t offset;
  double weight;
};

/// Finds the elements of one channel that a point of the grid reads.
class Sampler {
 public:
  Sampler(const GridSample& op, const Tensor& data, ElementType grid_type)
      : op_(op),
        sizes_(data.shape().begin() + 2, data.shape().end()),
        is_single_precision_(grid_type == ElementType::F32) {}

  /// Valid until the next call. What lies in the padding of zeros has no tap.
  const std::vector<Tap>& taps(const double* point) {
    taps_.assign({{0, 1}});
    for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
      taps_.swap(previous_);
      taps_.clear();
      add_axis(coordinate(point[sizes_.size() - 1 - axis], sizes_[axis]), sizes_[axis]);
    }
    return taps_;
  }

 private:
  template <class T>
  T denormalize(T x, T size) const {
    return op_.align_corners ? (x + 1) / 2 * (size - 1) : (((x + 1) * size) - 1) / 2;
  }

  /// Computed in the grid's own precision, which decides the ties of the nearest neighbour.
  double coordinate(double x, std::int64_t size) const {
    constexpr double kFarOutside = 0x1p52;
    return std::clamp(
        is_single_precision_ ? denormalize<float>(x, size) : denormalize<double>(x, size),
        -kFarOutside, kFarOutside);
  }

  void add_axis(double x, std::int64_t size) {
    if (op_.mode == Interpolation::Nearest) {
      if (!std::isnan(x)) add_neighbour(static_cast<std::int64_t>(std::nearbyint(x)), 1.0, size);
    } else if (std::isnan(x)) {
      add_neighbour(0, x, size);
    } else {
      const auto below = static_cast<std::int64_t>(std::floor(x));
      const int radius = filter_radius(op_.mode);
      for (std::int64_t index = below - radius + 1; index <= below + radius; ++index) {
        const double distance = static_cast<double>(index) - x;
        add_neighbour(index, filter_weight(op_.mode, distance, kDefaultCubicCoefficient), size);
      }
    }
  }

  void add_neighbour(std::int64_t index, double weight, std::int64_t size) {
    if (index < 0 || index >= size) {
      if (op_.padding_mode == GridPadding::Zeros) return;
      index = op_.padding_mode == GridPadding::Border ? std::clamp<std::int64_t>(index, 0, size - 1)
                                                      : reflect(index, size);
    }
    for (const Tap& tap : previous_) {
      taps_.push_back({(tap.offset * size) + index, tap.weight * weight});
    }
  }

  /// The mirrors stand on the outer elements if corners are aligned, and else half a step out.
  std::int64_t reflect(std::int64_t index, std::int64_t size) const {
    const std::int64_t period =
        std::max<std::int64_t>(2 * (op_.align_corners ? size - 1 : size), 1);
    const std::int64_t phase = index - (floor_divide(index, period) * period);
    return phase < size ? phase : period - phase - (op_.align_corners ? 0 : 1);
  }

  const GridSample& op_;
  Extents sizes_;
  bool is_single_precision_;
  std::vector<Tap> taps_;
  std::vector<Tap> previous_;
};

}  // namespace

Types GridSample::infer(const Operands& in) const {
  const std::int64_t rank = in.rank(0);
  require(rank >= 3, "the data must have at least 3 axes, but is {}", in.type(0));
  if (rank - 2 > kMaxSpatialAxes) {
    unsupported("the data has {} spatial axes, but the limit is {}", rank - 2, kMaxSpatialAxes);
  }
  in.require_rank(1, rank);
  in.require_element(1, kFloats);
  const Dims& grid = in.dims(1);
  unify(grid.back(), rank - 2, "the grid's last size and the number of spatial axes");
  Dims dims{unify(in.dims(0)[0], grid[0], "the batch sizes"), in.dims(0)[1]};
  dims.insert(dims.end(), grid.begin() + 1, grid.end() - 1);
  return {{in.element(0), dims}};
}

void GridSample::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  require(in[0].size() > 0, "{} has no elements to sample", in[0]);
  const std::int64_t rank = in[0].rank();
  const std::int64_t channels = in[0].shape()[1];
  const std::int64_t plane = element_count(in[0].shape(), 2, rank);
  const std::int64_t points = element_count(out[0].shape(), 2, rank);
  const std::vector<double> grid = to_vector<double>(in[1]);

  // The nearest element is copied, so that it stays exact in any type.
  const bool copies = mode == Interpolation::Nearest;
  const Tensor data = copies ? in[0] : convert(in[0], ElementType::F64);
  Tensor result = Tensor::zeros(data.type(), out[0].shape());
  const std::size_t bytes = byte_width(data.type());
  Sampler sampler(*this, data, in[1].type());
  for (std::int64_t point = 0; point < in[0].shape()[0] * points; ++point) {
    StopScope::check();
    const std::vector<Tap>& taps = sampler.taps(&grid[point * (rank - 2)]);
    for (std::int64_t c = 0; c < channels; ++c) {
      const std::int64_t channel = (point / points * channels) + c;
      const std::int64_t target = (channel * points) + (point % points);
      for (const Tap& tap : taps) {
        const std::int64_t source = (channel * plane) + tap.offset;
        if (copies) {
          std::copy_n(data.data() + (source * bytes), bytes,
                      result.mutable_data() + (target * bytes));
        } else {
          result.mutable_bits<double>()[target] += tap.weight * data.bits<double>()[source];
        }
      }
    }
  }
  convert_into(result, out[0]);
}

}  // namespace ingot
