#include "ir/ops/signal/mel_weight_matrix.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/ops/signal/fourier.h"

namespace ingot {
namespace {

/// The mel scale is logarithmic above this frequency. Its unit cancels out here.
constexpr double kBreakHertz = 700;

/// The spectrum's bins at which the filters start, peak and end, evenly spaced in mels.
std::vector<std::int64_t> corner_bins(Inputs in, std::int64_t filters, std::int64_t bins) {
  const auto dft_length = to_scalar<double>(in[1]);
  const auto sample_rate = to_scalar<double>(in[2]);
  const auto lower = to_scalar<double>(in[3]);
  const auto upper = to_scalar<double>(in[4]);
  const auto bin_at = [&](double hertz) { return (dft_length + 1) * hertz / sample_rate; };
  require(lower >= 0 && lower <= upper && bin_at(upper) < static_cast<double>(bins + 1),
          "the edges {} and {} Hz do not lie in the spectrum of a signal sampled at {} Hz", lower,
          upper, sample_rate);
  std::vector<std::int64_t> corners(filters + 2);
  const double step = std::log((kBreakHertz + upper) / (kBreakHertz + lower)) / corners.size();
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const double hertz = lower + ((kBreakHertz + lower) * std::expm1(step * i));
    corners[i] = static_cast<std::int64_t>(bin_at(hertz));
  }
  return corners;
}

}  // namespace

Types MelWeightMatrix::infer(const Operands& in) const {
  require(kNumbers.contains(output_datatype), "it cannot yield {}", output_datatype);
  const Dim filters = single_integer(in, 0, 0, "num_mel_bins");
  const Dim length = single_integer(in, 1, 1, "dft_length");
  single_integer(in, 2, 1, "sample_rate");
  in.require_element(3, kFloats);
  in.require_element(4, kFloats);
  return {{output_datatype, Dims{floor_divide(length, 2) + 1, filters}}};
}

void MelWeightMatrix::evaluate(Inputs in, Outputs out) const {
  const std::int64_t bins = out[0].shape()[0];
  const std::int64_t filters = out[0].shape()[1];
  const std::vector<std::int64_t> corners = corner_bins(in, filters, bins);
  Tensor weights = Tensor::zeros(ElementType::F64, out[0].shape());
  for (std::int64_t filter = 0; filter < filters; ++filter) {
    const std::int64_t peak = corners[filter + 1];
    for (std::int64_t bin = corners[filter]; bin <= std::min(corners[filter + 2], bins - 1);
         ++bin) {
      const std::int64_t foot = corners[bin < peak ? filter : filter + 2];
      weights.mutable_values<double>()[(bin * filters) + filter] =
          bin == peak ? 1 : std::abs(static_cast<double>(bin - foot) / (peak - foot));
    }
  }
  convert_into(weights, out[0]);
}

}  // namespace ingot
