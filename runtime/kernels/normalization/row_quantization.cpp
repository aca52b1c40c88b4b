// Normalizes, measures and quantizes a few rows at a time, while they are in the first-level cache.
#include "ir/ops/fused/row_quantization.h"

#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "runtime/cpu/threads.h"
#include "runtime/kernels/normalization/normalization.h"
#include "runtime/kernels/normalization/normalization_loops.h"
// This must follow foreach_target.h.
#include "runtime/simd/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

/// The least and the greatest of zero and the values that `read(start, lanes)` gives.
template <class Read>
HWY_INLINE std::pair<float, float> extremes_of(std::int64_t count, const Read& read) {
  Floats least = splat(0);
  Floats greatest = least;
  std::int64_t at = 0;
  // Taking a pair's extremes first halves the chain of dependent steps.
  for (; at + (2 * kLanes) <= count; at += 2 * kLanes) {
    const Floats first = read(at, kLanes);
    const Floats second = read(at + kLanes, kLanes);
    least = hn::Min(least, hn::Min(first, second));
    greatest = hn::Max(greatest, hn::Max(first, second));
  }
  for (; at < count; at += kLanes) {
    const Floats values = read(at, HWY_MIN(kLanes, count - at));
    least = hn::Min(least, values);
    greatest = hn::Max(greatest, values);
  }
  return {hn::ReduceMin(kFloatLanes, least), hn::ReduceMax(kFloatLanes, greatest)};
}

/// `read(row, start, lanes)` gives the values. Each step goes through all rows, which overlaps
/// their waits.
template <class Read>
HWY_INLINE void quantize_values(const FusedRowQuantization& op, const QuantizedBand band,
                                const Read& read) {
  std::array<std::pair<float, float>, RowNormalizer::kMostRows> extremes;
  for (std::int64_t row = 0; op.dynamic && row < band.rows; ++row) {
    extremes[row] = extremes_of(
        band.width, [&](std::size_t at, std::size_t n) HWY_ATTR { return read(row, at, n); });
  }
  for (std::int64_t row = 0; op.dynamic && row < band.rows; ++row)
    band.scales[row] = op.scale_for(extremes[row].first, extremes[row].second);
  for (std::int64_t row = 0; row < band.rows; ++row) {
    const Floats inverse = splat(1 / (op.dynamic ? band.scales[row] : op.quantization.scale));
    write_codes(band.codes + (row * band.width), band.width, op.quantization.zero_point,
                [&](std::size_t at, std::size_t n) HWY_ATTR {
                  hwy::Prefetch(band.upcoming + (row * band.width) + at);
                  return hn::Mul(read(row, at, n), inverse);
                });
  }
}

/// `factor` and `shift` may be null.
HWY_FLATTEN void quantize_affine(const FusedRowQuantization& op, const float* x,
                                 const float* factor, const float* shift,
                                 const QuantizedBand& band) {
  const auto plain = [x, width = band.width](std::int64_t row, std::size_t at, std::size_t n)
                         HWY_ATTR { return load(kFloatLanes, x + (row * width) + at, n); };
  if (factor == nullptr && shift == nullptr) return quantize_values(op, band, plain);
  quantize_values(op, band, [=](std::int64_t row, std::size_t at, std::size_t n) HWY_ATTR {
    return hn::MulAdd(plain(row, at, n),
                      factor != nullptr ? load(kFloatLanes, factor + at, n) : splat(1),
                      shift != nullptr ? load(kFloatLanes, shift + at, n) : splat(0));
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {
namespace {

HWY_EXPORT(quantize_affine);

using Op = FusedRowQuantization;

class RowQuantizationKernel final : public Kernel {
 public:
  RowQuantizationKernel(const Op& op, const Extents& shape)
      : op_(op), width_(element_count(std::span(shape).last(-op.axis))) {}

  std::string name() const override { return "vector:row_quantization"; }
  std::size_t scratch_bytes() const override {
    return op_.normalization == RowNormalization::None ? 0
                                                       : thread_count() * stride() * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const auto given = [&](std::size_t slot) {
      return in.has(slot) ? in[slot].bits<float>().data() : nullptr;
    };
    const float* data = given(Op::kData);
    const float* factor = given(Op::kFactor);
    const float* shift = given(Op::kShift);
    const RowNormalizer normalize{width_, op_.normalization == RowNormalization::Layer, op_.epsilon,
                                  given(Op::kNormalizationScale), given(Op::kNormalizationBias)};
    std::uint8_t* codes = out[Op::kCodes].mutable_bits<std::uint8_t>().data();
    float* scales = op_.dynamic ? out[Op::kScales].mutable_bits<float>().data() : nullptr;
    const std::size_t last = op_.normalized_output();
    float* normalized = out.has(last) ? out[last].mutable_bits<float>().data() : nullptr;

    parallel_for(in[Op::kData].size() / width_, width_, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin, count = 0; row < end; row += count) {
        count = std::min(normalize.band_rows(), end - row);
        const float* x = data + (row * width_);
        const QuantizedBand band{count, width_, codes + (row * width_),
                                 scales != nullptr ? scales + row : nullptr,
                                 row + (2 * count) <= end ? x + (count * width_) : x};
        if (normalize.scale != nullptr) {
          float* y = normalized != nullptr
                         ? normalized + (row * width_)
                         : reinterpret_cast<float*>(scratch) + (thread_index() * stride());
          normalize(x, y, count);
          x = y;
        }
        INGOT_DISPATCH(quantize_affine)(op_, x, factor, shift, band);
      }
    });
  }

 private:
  /// Keeps the threads' rows on cache lines of their own.
  std::int64_t stride() const {
    constexpr std::int64_t kLine = kTensorAlignment / sizeof(float);
    return round_up(RowNormalizer{width_}.band_rows() * width_, kLine);
  }

  Op op_;
  std::int64_t width_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_row_quantization(const KernelRequest& request) {
  return std::make_unique<RowQuantizationKernel>(*request.op.as<Op>(),
                                                 request.input_shape(Op::kData));
}

}  // namespace ingot
#endif
