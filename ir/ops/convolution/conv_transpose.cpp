#include "ir/ops/convolution/conv_transpose.h"

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/dispatch.h"

namespace ingot {
namespace {

Extents or_default(const Extents& list, std::size_t length, std::int64_t fallback) {
  return list.empty() ? Extents(length, fallback) : list;
}

bool derives_padding(const ConvTranspose& op) {
  return !op.output_shape.empty() || op.window.auto_pad == AutoPad::SameUpper ||
         op.window.auto_pad == AutoPad::SameLower;
}

/// The padding that the attribute `pads` asks for.
Extents explicit_pads(const Window& window, std::size_t rank) {
  return or_default(window.auto_pad == AutoPad::NotSet ? window.pads : Extents(), 2 * rank, 0);
}

/// Calls `visit(tap, offsets)` for each tap of the kernel, with the `source_offset` that it has in
/// each window.
void for_each_tap(const Geometry& geometry,
                  const std::function<void(std::int64_t, const Extents&)>& visit) {
  std::int64_t number = 0;
  for_each_index(geometry.kernel, [&](const Extents& tap) {
    StopScope::check();
    Extents offsets;
    for_each_index(geometry.output, [&](const Extents& position) {
      offsets.push_back(geometry.source_offset(position, tap));
    });
    visit(number++, offsets);
  });
}

/// T is double, or an unsigned integer so that sums wrap.
template <class T>
void spread(const T* values, T weight, const Extents& offsets, T* plane) {
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] >= 0) plane[offsets[i]] += weight * values[i];
  }
}

void check_axis_list(std::string_view name, const Extents& list, std::size_t rank) {
  require((list.empty() || list.size() == rank) &&
              std::ranges::all_of(list, [](std::int64_t entry) { return entry >= 0; }),
          "{} is {}, but needs {} entries that are not negative", name, list, rank);
}

}  // namespace

Dims ConvTranspose::output_dims(const Dims& data, const Dims& weights) const {
  require(data.size() >= 3 && weights.size() == data.size(),
          "the data {} and the weights {} must have one rank, of at least 3", data, weights);
  const std::size_t rank = data.size() - 2;
  window.check(std::ssize(data) - 2);
  check_axis_list("output_padding", output_padding, rank);
  check_axis_list("output_shape", output_shape, rank);
  const Dim channels = unify(data[1], weights[0], "the channels of the data and the weights");
  require(group >= 1 && (!channels.is_number() || channels.number() % group == 0),
          "{} channels do not divide into {} groups", channels, group);

  const Extents pads = explicit_pads(window, rank);
  Dims dims{data[0], weights[1] * group};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Dim kernel = weights[axis + 2];
    if (!window.kernel_shape.empty()) {
      kernel = unify(kernel, window.kernel_shape[axis], "kernel_shape and the weights");
    }
    require(kernel != 0, "the kernel {} is empty", weights);
    const std::int64_t stride = or_default(window.strides, rank, 1)[axis];
    const Dim unpadded = ((data[axis + 2] - 1) * stride) +
                         ((kernel - 1) * or_default(window.dilations, rank, 1)[axis]) + 1 +
                         or_default(output_padding, rank, 0)[axis];
    if (!derives_padding(*this)) {
      dims.push_back(unpadded - pads[axis] - pads[axis + rank]);
    } else {
      dims.push_back(output_shape.empty() ? data[axis + 2] * stride : output_shape[axis]);
    }
  }
  return dims;
}

Geometry ConvTranspose::geometry(const Extents& data, const Extents& weights) const {
  const std::size_t rank = data.size() - 2;
  Geometry sizes{.input = spatial(*to_extents(output_dims(to_dims(data), to_dims(weights)))),
                 .kernel = spatial(weights),
                 .strides = or_default(window.strides, rank, 1),
                 .dilations = or_default(window.dilations, rank, 1),
                 .output = spatial(data)};
  for (std::int64_t axis = 0; axis < sizes.rank(); ++axis) {
    const std::int64_t excess =
        ((sizes.output[axis] - 1) * sizes.strides[axis]) + sizes.reach(axis) - sizes.input[axis];
    std::int64_t begin = explicit_pads(window, rank)[axis];
    if (derives_padding(*this)) {
      const std::int64_t total =
          std::max<std::int64_t>(0, excess + or_default(output_padding, rank, 0)[axis]);
      begin = window.auto_pad == AutoPad::SameUpper ? total / 2 : total - (total / 2);
    }
    sizes.pads_begin.push_back(begin);
    sizes.pads_end.push_back(excess - begin);
  }
  return sizes;
}

Dim ConvTranspose::multiply_adds(const Operands& in) const {
  if (!in.ranked(0) || !in.ranked(1) || in.rank(1) == 0) return {};
  return product(in.dims(0)) * product(std::span(in.dims(1)).subspan(1));
}

Types ConvTranspose::infer(const Operands& in) const {
  in.require_same_element();
  in.require_rank(2, 1);
  Dims dims = output_dims(in.dims(0), in.dims(1));
  if (in.has(2)) dims[1] = unify(dims[1], in.dims(2)[0], "the output channels and the bias");
  return {{in.element(0), dims}};
}

void ConvTranspose::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const AxisSplit output(out[0].shape(), 1);
  std::vector<double> y(out[0].size());
  if (in.has(2)) {
    const std::vector<double> bias = to_vector<double>(in[2]);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = bias[i / output.inner % output.size];
  }
  if (in[0].size() > 0) {
    const std::vector<double> x = to_vector<double>(in[0]);
    const std::vector<double> w = to_vector<double>(in[1]);
    const AxisSplit input(in[0].shape(), 1);
    const AxisSplit weights(in[1].shape(), 1);
    for_each_tap(geometry(in[0].shape(), in[1].shape()), [&](std::int64_t tap, const Extents& at) {
      for_each_index(Extents{input.outer, input.size, weights.size}, [&](const Extents& index) {
        StopScope::check();
        const auto [image, channel, layer] = std::tuple(index[0], index[1], index[2]);
        const std::int64_t map = (channel / (input.size / group) * weights.size) + layer;
        spread(&x[((image * input.size) + channel) * input.inner],
               w[(((channel * weights.size) + layer) * weights.inner) + tap], at,
               &y[((image * output.size) + map) * output.inner]);
      });
    });
  }
  convert_into(Tensor::of(out[0].shape(), y), out[0]);
}

Types Col2Im::infer(const Operands& in) const {
  in.require_rank(0, 3);
  in.require_rank(1, 1);
  in.require_rank(2, 1);
  const std::optional<Dims> image = in.contents(1);
  const std::optional<Dims> block = in.contents(2);
  if (!image || !block) return {{in.element(0)}};
  require(!image->empty(), "the image has no axes");
  for (const Dim& size : *block) {
    require(!size.is_number() || size.number() > 0, "the block's shape is {}", *block);
  }
  const Dims& columns = in.dims(0);
  unify(columns[2], product(window.output_dims(*image, *block)),
        "the input's last size and the number of blocks in the image");
  const Dim block_size = product(*block);
  const Dim channels = floor_divide(columns[1], block_size);
  require(!differ(channels * block_size, columns[1]), "{} rows do not divide into blocks of {}",
          columns[1], block_size);
  return {{in.element(0), with_spatial(columns[0], channels, *image)}};
}

void Col2Im::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const Geometry sizes = window.resolve(spatial(out[0].shape()), to_vector<std::int64_t>(in[2]));
  const std::int64_t plane = element_count(sizes.input);
  const std::int64_t taps = element_count(sizes.kernel);
  const ElementType wide = kFloats.contains(in[0].type()) ? ElementType::F64 : ElementType::U64;
  const Tensor columns = convert(in[0], wide);
  Tensor image = Tensor::zeros(wide, out[0].shape());
  dispatch<double, std::uint64_t>(wide, [&]<class T>() {
    for_each_tap(sizes, [&](std::int64_t tap, const Extents& at) {
      for (std::int64_t channel = 0; channel < image.size() / plane; ++channel) {
        spread<T>(columns.values<T>().data() + (((channel * taps) + tap) * at.size()), 1, at,
                  &image.mutable_values<T>()[channel * plane]);
      }
    });
  });
  convert_into(image, out[0]);
}

}  // namespace ingot
