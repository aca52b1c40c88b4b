#include "ir/ops/convolution/deform_conv.h"

#include <cmath>
#include <numeric>

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kOffsets = 2;
constexpr std::size_t kBias = 3;
constexpr std::size_t kMask = 4;

struct Corner {
  std::int64_t offset;
  double weight;
};

/// The elements of a channel between which a point lies. Those outside count as zero.
std::vector<Corner> corners_around(const std::vector<double>& point, const Extents& sizes,
                                   double weight) {
  std::vector<Corner> corners{{0, weight}};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    std::vector<Corner> next;
    const double x = point[axis];
    for (const double at : {std::floor(x), std::floor(x) + 1}) {
      if (at < 0 || at >= static_cast<double>(sizes[axis])) continue;
      const std::int64_t index = std::isnan(at) ? 0 : static_cast<std::int64_t>(at);
      for (const Corner& corner : corners) {
        next.push_back(
            {(corner.offset * sizes[axis]) + index, corner.weight * (1 - std::abs(x - at))});
      }
    }
    corners = std::move(next);
  }
  return corners;
}

/// Reads the data at the moved taps of each window.
class Deformer {
 public:
  Deformer(const DeformConv& op, Inputs in)
      : sizes_(op.conv.geometry(in[0].shape(), in[1].shape())),
        split_(in[0].shape(), 1),
        groups_(op.offset_group),
        data_(to_vector<double>(in[0])),
        offsets_(to_vector<double>(in[kOffsets])),
        mask_(in.has(kMask) ? to_vector<double>(in[kMask]) : std::vector<double>()) {}

  const Geometry& sizes() const { return sizes_; }

  /// What one window sees, as [channels, taps].
  std::vector<double> column(std::int64_t image, const Extents& position) const {
    const std::int64_t taps = element_count(sizes_.kernel);
    const std::int64_t windows = element_count(sizes_.output);
    const std::int64_t window = offset_of(position, strides_of(sizes_.output));
    const std::int64_t depth = split_.size / groups_;
    std::vector<double> values(split_.size * taps);
    if (data_.empty()) return values;
    std::vector<double> point(sizes_.rank());
    Extents tap(sizes_.rank());
    for (std::int64_t i = 0; i < groups_ * taps; ++i, next_index(tap, sizes_.kernel)) {
      const std::int64_t row = (image * groups_ * taps) + i;
      for (std::int64_t axis = 0; axis < sizes_.rank(); ++axis) {
        point[axis] = static_cast<double>(sizes_.source(axis, position[axis], tap[axis])) +
                      offsets_[(((row * sizes_.rank()) + axis) * windows) + window];
      }
      const double scale = mask_.empty() ? 1 : mask_[(row * windows) + window];
      for (const Corner& corner : corners_around(point, sizes_.input, scale)) {
        for (std::int64_t c = i / taps * depth; c < ((i / taps) + 1) * depth; ++c) {
          values[(c * taps) + (i % taps)] +=
              corner.weight * data_[(((image * split_.size) + c) * split_.inner) + corner.offset];
        }
      }
    }
    return values;
  }

 private:
  Geometry sizes_;
  AxisSplit split_;
  std::int64_t groups_;
  std::vector<double> data_;
  std::vector<double> offsets_;
  std::vector<double> mask_;
};

}  // namespace

Types DeformConv::infer(const Operands& in) const {
  in.require_same_element();
  in.require_rank(kBias, 1);
  Dims dims = conv.output_dims(in.dims(0), in.dims(1));
  const Dim& channels = in.dims(0)[1];
  require(offset_group >= 1 && (!channels.is_number() || channels.number() % offset_group == 0),
          "{} channels do not divide into {} offset groups", channels, offset_group);
  if (in.has(kBias))
    dims[1] = unify(dims[1], in.dims(kBias)[0], "the output channels and the bias");
  const Dim taps = product(spatial(in.dims(1))) * offset_group;
  for (const std::size_t i : {kOffsets, kMask}) {
    Dims wanted = dims;
    wanted[1] = i == kOffsets ? taps * (in.rank(0) - 2) : taps;
    require(!in.has(i) || std::ranges::equal(in.dims(i), wanted, std::not_fn(differ)),
            "input {} must have the shape {}", i, wanted);
  }
  return {{in.element(0), dims}};
}

void DeformConv::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const Deformer deformer(*this, in);
  const AxisSplit output(out[0].shape(), 1);
  const std::vector<double> weights = to_vector<double>(in[1]);
  const std::vector<double> bias =
      in.has(kBias) ? to_vector<double>(in[kBias]) : std::vector<double>(output.size);
  const std::int64_t length = in[1].size() / output.size;
  std::vector<double> y(out[0].size());
  for (std::int64_t image = 0; image < output.outer; ++image) {
    std::int64_t window = 0;
    for_each_index(deformer.sizes().output, [&](const Extents& position) {
      StopScope::check();
      const std::vector<double> column = deformer.column(image, position);
      for (std::int64_t map = 0; map < output.size; ++map) {
        const double* row = weights.data() + (map * length);
        const double* seen = column.data() + (map / (output.size / conv.group) * length);
        y[(((image * output.size) + map) * output.inner) + window] =
            std::inner_product(row, row + length, seen, bias[map]);
      }
      ++window;
    });
  }
  convert_into(Tensor::of(out[0].shape(), y), out[0]);
}

}  // namespace ingot
