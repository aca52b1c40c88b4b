#include "ir/ops/convolution/conv.h"

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

/// The part of one output row that one tap of the kernel reaches without reading padding.
struct Run {
  std::int64_t tap;
  std::int64_t target;
  std::int64_t source;
  std::int64_t length;
};

std::vector<Run> runs_of(const Geometry& geometry) {
  const std::int64_t last = geometry.rank() - 1;
  const Extents tap_strides = strides_of(geometry.kernel);
  const Extents output_strides = strides_of(geometry.output);
  Extents rows = geometry.output;
  rows.back() = 1;
  std::vector<Run> runs;
  for_each_index(rows, [&](Extents position) {
    StopScope::check();
    for_each_index(geometry.kernel, [&](const Extents& tap) {
      const std::int64_t shift = geometry.source(last, 0, tap[last]);
      const std::int64_t stride = geometry.strides[last];
      position[last] = std::max<std::int64_t>(0, ceil_divide(-shift, stride));
      const std::int64_t end =
          std::min(geometry.output[last], ceil_divide(geometry.input[last] - shift, stride));
      const std::int64_t source = geometry.source_offset(position, tap);
      if (source < 0 || position[last] >= end) return;
      runs.push_back({offset_of(tap, tap_strides), offset_of(position, output_strides), source,
                      end - position[last]});
    });
  });
  return runs;
}

}  // namespace

Dims Conv::output_dims(const Dims& data, const Dims& weights) const {
  require(data.size() >= 3 && weights.size() == data.size(),
          "the data {} and the weights {} must have one rank, of at least 3", data, weights);
  require(group >= 1, "group is {}, but must be positive", group);
  require(!differ(data[1], weights[1] * group),
          "the data has {} channels, but the weights {} in {} expect {}", data[1], weights,
          counted(group, "group"), weights[1] * group);
  require(!weights[0].is_number() || weights[0].number() % group == 0,
          "{} output channels do not divide into {} groups", weights[0], group);
  return with_spatial(data[0], weights[0], window.output_dims(spatial(data), spatial(weights)));
}

Dim Conv::multiply_adds(const Dims& data, const Dims& weights) const {
  return product(output_dims(data, weights)) * product(std::span(weights).subspan(1));
}

Dim Conv::multiply_adds(const Operands& in) const {
  return in.ranked(0) && in.ranked(1) ? multiply_adds(in.dims(0), in.dims(1)) : Dim();
}

Types Conv::infer(const Operands& in) const {
  in.require_same_element();
  in.require_rank(2, 1);
  Dims dims = output_dims(in.dims(0), in.dims(1));
  if (in.has(2)) dims[1] = unify(dims[1], in.dims(2)[0], "the output channels and the bias");
  return {{in.element(0), dims}};
}

Tensor Conv::sums(const Tensor& data, const Tensor& weights) const {
  const Geometry sizes = geometry(data.shape(), weights.shape());
  const std::int64_t maps = weights.shape()[0];
  const std::int64_t depth = weights.shape()[1];
  Tensor result =
      Tensor::zeros(ElementType::F64, with_spatial(data.shape()[0], maps, sizes.output));
  if (result.size() == 0 || data.size() == 0) return result;

  const Tensor wide_data = convert(data, ElementType::F64);
  const Tensor wide_weights = convert(weights, ElementType::F64);
  const std::vector<Run> runs = runs_of(sizes);
  const std::int64_t input_plane = element_count(sizes.input);
  const std::int64_t output_plane = element_count(sizes.output);
  const std::int64_t taps = element_count(sizes.kernel);
  const std::int64_t stride = sizes.strides.back();
  for_each_index(Extents{data.shape()[0], maps, depth}, [&](const Extents& index) {
    StopScope::check();
    const auto [image, map, layer] = std::tuple(index[0], index[1], index[2]);
    const std::int64_t channel = (map / (maps / group) * depth) + layer;
    const double* x =
        &wide_data.values<double>()[((image * depth * group) + channel) * input_plane];
    const double* w = &wide_weights.values<double>()[((map * depth) + layer) * taps];
    double* y = &result.mutable_values<double>()[((image * maps) + map) * output_plane];
    for (const Run& run : runs) {
      for (std::int64_t i = 0; i < run.length; ++i) {
        y[run.target + i] += w[run.tap] * x[run.source + (i * stride)];
      }
    }
  });
  return result;
}

void Conv::evaluate(Inputs in, Outputs out) const {
  Tensor result = sums(in[0], in[1]);
  if (in.has(2)) {
    const std::vector<double> bias = to_vector<double>(in[2]);
    const AxisSplit split(result.shape(), 1);
    const std::span<double> y = result.mutable_values<double>();
    for (std::int64_t i = 0; i < result.size(); ++i) y[i] += bias[i / split.inner % split.size];
  }
  convert_into(result, out[0]);
}

}  // namespace ingot
