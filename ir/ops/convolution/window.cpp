#include "ir/ops/convolution/window.h"

namespace ingot {
namespace {

void check_list(std::string_view name, const Extents& list, std::int64_t length,
                std::int64_t least) {
  require(list.empty() || std::ssize(list) == length, "{} is {}, but needs {} entries", name, list,
          length);
  for (const std::int64_t entry : list) {
    require(entry >= least && entry <= INT32_MAX, "{} is {}, but its entries must be {} to {}",
            name, list, least, INT32_MAX);
  }
}

std::int64_t entry_or(const Extents& list, std::size_t index, std::int64_t fallback) {
  return list.empty() ? fallback : list[index];
}

bool pads_to_same(AutoPad pad) { return pad == AutoPad::SameUpper || pad == AutoPad::SameLower; }

/// How often a window can move on. ONNX's shape inference and ONNX Runtime round a pool's negative
/// slack towards zero.
Dim steps_within(const Dim& slack, const Dim& input, std::int64_t stride, Overhang overhang) {
  const bool fits_any_data = (slack - input + 1).is_non_negative();
  if (overhang == Overhang::None || stride == 1 || fits_any_data) {
    return floor_divide(slack, Dim(stride));
  }
  return floor_divide(slack + minimum(maximum(slack * (1 - stride), 0), stride - 1), Dim(stride));
}

}  // namespace

std::int64_t Geometry::source_offset(std::span<const std::int64_t> position,
                                     std::span<const std::int64_t> tap) const {
  std::int64_t offset = 0;
  for (std::int64_t axis = 0; axis < rank(); ++axis) {
    const std::int64_t at = source(axis, position[axis], tap[axis]);
    if (at < 0 || at >= input[axis]) return -1;
    offset = (offset * input[axis]) + at;
  }
  return offset;
}

void Window::check(std::int64_t rank) const {
  check_list("kernel_shape", kernel_shape, rank, 1);
  check_list("strides", strides, rank, 1);
  check_list("dilations", dilations, rank, 1);
  check_list("pads", pads, 2 * rank, 0);
}

Dims Window::output_dims(const Dims& input, const Dims& kernel, Overhang overhang) const {
  const std::size_t rank = input.size();
  check(std::ssize(input));
  require(kernel.size() == rank, "the kernel {} does not suit {} spatial axes", kernel, rank);
  Dims output;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Dim size = kernel_shape.empty()
                         ? kernel[axis]
                         : unify(kernel[axis], kernel_shape[axis], "kernel_shape and the weights");
    require(size != 0, "the kernel {} is empty", kernel);
    const std::int64_t stride = entry_or(strides, axis, 1);
    const Dim reach = ((size - 1) * entry_or(dilations, axis, 1)) + 1;
    if (pads_to_same(auto_pad)) {
      output.push_back(ceil_divide(input[axis], Dim(stride)));
      continue;
    }
    const bool padded = auto_pad == AutoPad::NotSet;
    const Dim to_end = input[axis] + (padded ? entry_or(pads, axis, 0) : 0);
    const Dim slack = to_end + (padded ? entry_or(pads, axis + rank, 0) : 0) - reach;
    // In ceil mode, a window that would start in the trailing padding is dropped.
    const Dim count =
        overhang == Overhang::Kept
            ? minimum(ceil_divide(slack, Dim(stride)) + 1, ceil_divide(to_end, Dim(stride)))
            : steps_within(slack, input[axis], stride, overhang) + 1;
    const std::int64_t least = overhang == Overhang::None && input[axis] != 0 ? 1 : 0;
    require(!count.is_number() || count.number() >= least,
            "the kernel {} does not fit into the padded input {}", kernel, input);
    output.push_back(count);
  }
  return output;
}

Geometry Window::resolve(const Extents& input, const Extents& kernel, Overhang overhang) const {
  Geometry geometry{.input = input, .kernel = kernel};
  geometry.output = *to_extents(output_dims(to_dims(input), to_dims(kernel), overhang));
  const std::int64_t rank = geometry.rank();
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    geometry.strides.push_back(entry_or(strides, axis, 1));
    geometry.dilations.push_back(entry_or(dilations, axis, 1));
    std::int64_t begin = 0;
    std::int64_t end = 0;
    if (auto_pad == AutoPad::NotSet) {
      begin = entry_or(pads, axis, 0);
      end = entry_or(pads, axis + rank, 0);
    } else if (pads_to_same(auto_pad)) {
      const std::int64_t last_start = (geometry.output[axis] - 1) * geometry.strides[axis];
      const std::int64_t total =
          std::max<std::int64_t>(0, last_start + geometry.reach(axis) - input[axis]);
      begin = auto_pad == AutoPad::SameUpper ? total / 2 : total - (total / 2);
      end = total - begin;
    }
    geometry.pads_begin.push_back(begin);
    geometry.pads_end.push_back(end);
  }
  return geometry;
}

}  // namespace ingot
