// Normalizes, measures and quantizes one row at a time, while it is in the first-level cache.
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

/// Quantizes the values that `read(start, lanes)` gives, and returns their scale. While it rounds
/// them it fetches as many from `upcoming`.
template <class Read>
HWY_INLINE float quantize_values(const FusedRowQuantization& op, std::size_t count,
                                 std::uint8_t* codes, const float* upcoming, const Read& read) {
  float scale = op.quantization.scale;
  if (op.dynamic) {
    const std::size_t lanes = hn::Lanes(kFloatLanes);
    Floats least = splat(0);
    Floats greatest = least;
    std::size_t at = 0;
    // Taking a pair's extremes first halves the chain of dependent steps.
    for (; at + (2 * lanes) <= count; at += 2 * lanes) {
      const Floats first = read(at, lanes);
      const Floats second = read(at + lanes, lanes);
      least = hn::Min(least, hn::Min(first, second));
      greatest = hn::Max(greatest, hn::Max(first, second));
    }
    for (; at < count; at += lanes) {
      const Floats values = read(at, HWY_MIN(lanes, count - at));
      least = hn::Min(least, values);
      greatest = hn::Max(greatest, values);
    }
    scale = op.scale_for(hn::ReduceMin(kFloatLanes, least), hn::ReduceMax(kFloatLanes, greatest));
  }
  const Floats inverse = splat(1 / scale);
  write_codes(codes, count, op.quantization.zero_point,
              [&](std::size_t at, std::size_t n) HWY_ATTR {
                hwy::Prefetch(upcoming + at);
                return hn::Mul(read(at, n), inverse);
              });
  return scale;
}

/// `factor` and `shift` may be null.
HWY_FLATTEN float quantize_affine(const FusedRowQuantization& op, const float* x,
                                  const float* factor, const float* shift, std::size_t count,
                                  std::uint8_t* codes, const float* upcoming) {
  if (factor == nullptr && shift == nullptr) {
    return quantize_values(op, count, codes, upcoming, [=](std::size_t at, std::size_t n) HWY_ATTR {
      return load(kFloatLanes, x + at, n);
    });
  }
  return quantize_values(op, count, codes, upcoming, [=](std::size_t at, std::size_t n) HWY_ATTR {
    return hn::MulAdd(load(kFloatLanes, x + at, n),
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
    const float* gain = given(Op::kNormalizationScale);
    const float* bias = given(Op::kNormalizationBias);
    std::uint8_t* codes = out[Op::kCodes].mutable_bits<std::uint8_t>().data();
    float* scales = op_.dynamic ? out[Op::kScales].mutable_bits<float>().data() : nullptr;
    const std::size_t last = op_.normalized_output();
    float* normalized = out.has(last) ? out[last].mutable_bits<float>().data() : nullptr;
    const bool centers = op_.normalization == RowNormalization::Layer;

    parallel_for(in[Op::kData].size() / width_, width_, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row) {
        const float* x = data + (row * width_);
        const float* upcoming = row + 1 < end ? x + width_ : x;
        if (gain != nullptr) {
          float* y = normalized != nullptr
                         ? normalized + (row * width_)
                         : reinterpret_cast<float*>(scratch) + (thread_index() * stride());
          normalize_and_scale_run(x, y, width_, measure_run(x, width_, centers, op_.epsilon), gain,
                                  bias);
          x = y;
        }
        const float scale = INGOT_DISPATCH(quantize_affine)(op_, x, factor, shift, width_,
                                                            codes + (row * width_), upcoming);
        if (scales != nullptr) scales[row] = scale;
      }
    });
  }

 private:
  /// Keeps the threads' rows on cache lines of their own.
  std::int64_t stride() const {
    constexpr std::int64_t kLine = kTensorAlignment / sizeof(float);
    return ceil_divide(width_, kLine) * kLine;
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
