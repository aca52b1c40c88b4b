#include "ir/ops/normalization/batch_normalization.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/normalization/moments.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

void write_running_average(const Tensor& stored, const std::vector<double>& current,
                           double momentum, Tensor& target) {
  std::vector<double> average = to_vector<double>(stored);
  for (std::size_t c = 0; c < average.size(); ++c) {
    average[c] = (average[c] * momentum) + (current[c] * (1 - momentum));
  }
  convert_into(Tensor::vector(average), target);
}

}  // namespace

Types BatchNormalization::infer(const Operands& in) const {
  require(training_mode || in.output_count() == 1, "it has one output unless training_mode is set");
  Dim channels;
  if (in.ranked(0)) {
    require(in.rank(0) > 0, "input 0 needs a batch axis, but is a scalar");
    channels = in.rank(0) > 1 ? in.dims(0)[1] : 1;
  }
  for (std::size_t i = 1; i < in.size(); ++i) {
    in.require_element(i, kFloats);
    in.require_rank(i, 1);
    if (in.ranked(i)) channels = unify(channels, in.dims(i)[0], "the numbers of channels");
  }
  return {in.like(0), in.like(3), in.like(4)};
}

void BatchNormalization::evaluate(Inputs in, Outputs out) const {
  const std::vector<double> scale = to_vector<double>(in[1]);
  const std::vector<double> bias = to_vector<double>(in[2]);
  std::vector<double> mean = to_vector<double>(in[3]);
  std::vector<double> variance = to_vector<double>(in[4]);
  const std::int64_t channels = std::ssize(scale);
  if (channels == 0) return;
  const std::int64_t batch = in[0].shape()[0];
  const std::int64_t area = batch > 0 ? in[0].size() / batch / channels : 0;

  if (training_mode) {
    const Tensor by_channel =
        convert(transposed(in[0].reshaped({batch, channels, area}), {1, 0, 2}), ElementType::F64);
    for (std::int64_t c = 0; c < channels; ++c) {
      const Moments moments = Moments::of(by_channel.rows(c, 1).values<double>());
      mean[c] = moments.mean;
      variance[c] = moments.variance;
    }
    if (out.has(1)) write_running_average(in[3], mean, momentum, out[1]);
    if (out.has(2)) write_running_average(in[4], variance, momentum, out[2]);
  }

  std::vector<double> values = to_vector<double>(in[0]);
  for (std::int64_t start = 0; start < std::ssize(values); start += area) {
    const std::int64_t c = start / area % channels;
    const double factor = scale[c] / std::sqrt(variance[c] + epsilon);
    for (double& value : std::span(values).subspan(start, area)) {
      value = ((value - mean[c]) * factor) + bias[c];
    }
  }
  convert_into(Tensor::vector(values), out[0]);
}

}  // namespace ingot
