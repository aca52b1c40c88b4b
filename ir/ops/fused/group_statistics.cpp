#include "ir/ops/fused/group_statistics.h"

#include <cmath>

#include "ir/ops/fused/layers.h"

namespace ingot {

Types FusedGroupStatistics::infer(const Operands& in) const {
  require(in.rank(0) >= 3, "the data needs a batch, channels and a spatial axis");
  in.require_element(1, {ElementType::F32});
  in.require_rank(1, 1);
  const Dims data = as_channels_first(in.dims(0), channels_last);
  Dims shape(data.size(), 1);
  shape[0] = data[0];
  shape[1] = unify(data[1], in.dims(1)[0], "the numbers of channels and of scales");
  require(groups > 0 && (!shape[1].is_number() || shape[1].number() % groups == 0),
          "{} channels do not make {} groups", shape[1], groups);
  return Types(2, {ElementType::F32, as_stored(shape, channels_last)});
}

void FusedGroupStatistics::evaluate(Inputs in, Outputs out) const {
  const Tensor data = as_channels_first(in[0], channels_last);
  const std::int64_t area = AxisSplit(data.shape(), 1).inner;
  std::vector<Moments> moments(out[0].size());
  for (std::size_t i = 0; i < moments.size(); ++i) {
    const std::span plane = data.values<float>().subspan(i * area, area);
    auto& [mean, variance] = moments[i];
    for (const float x : plane) mean += x;
    mean /= static_cast<double>(area);
    for (const float x : plane) variance += (x - mean) * (x - mean) / static_cast<double>(area);
  }
  finish(moments, in, out);
}

void FusedGroupStatistics::finish(std::span<const Moments> moments, Inputs in, Outputs out) const {
  const std::span scales = in[1].values<float>();
  const std::size_t size = scales.size() / groups;
  const auto count = static_cast<double>(size);
  for (std::size_t first = 0; first < moments.size(); first += size) {
    Moments all;
    for (const Moments& own : moments.subspan(first, size)) all.mean += own.mean;
    all.mean /= count;
    for (const Moments& own : moments.subspan(first, size))
      all.variance += (own.variance + std::pow(own.mean - all.mean, 2)) / count;
    // An infinite mean would depend on the order of the sums. The result is NaN in any case.
    if (std::isnan(all.variance)) all.mean = all.variance;
    for (std::size_t i = first; i < first + size; ++i) {
      out[0].mutable_values<float>()[i] = static_cast<float>(-all.mean);
      out[1].mutable_values<float>()[i] =
          static_cast<float>(scales[i % scales.size()] / std::sqrt(all.variance + epsilon));
    }
  }
}

}  // namespace ingot
