// Any depthwise window, in either layout: a piece of one output line gathers tap after tap.
#include <hwy/foreach_target.h>

#include <utility>

#include "ir/ops/fused/layers.h"
#include "ir/strided_copy.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/product/exact/patches.h"
// This must follow foreach_target.h.
#include "runtime/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

/// For `count` pixels of sums, whose stride is their number of channels.
HWY_FLATTEN void add_depthwise_tap(Strided<const float> pixels, const float* weights,
                                   std::int64_t count, Strided<float> sums) {
  const auto add = [](const float* from, Floats weight, float* to, std::size_t n) HWY_ATTR {
    store(hn::MulAdd(load(kFloatLanes, from, n), weight, load(kFloatLanes, to, n)), kFloatLanes, to,
          n);
  };
  if (pixels.stride == 1) {
    for_each_vector(count, [&](std::size_t at, std::size_t n)
                               HWY_ATTR { add(pixels[at], splat(*weights), sums[at], n); });
    return;
  }
  for_each_vector(sums.stride, [&](std::size_t at, std::size_t n) HWY_ATTR {
    const Floats weight = load(kFloatLanes, weights + at, n);
    for (std::int64_t x = 0; x < count; ++x) add(pixels[x] + at, weight, sums[x] + at, n);
  });
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"

namespace ingot {
namespace {

HWY_EXPORT(add_depthwise_tap);

/// With channels first, each channel counts as an image of its own.
class DepthwiseTapsKernel final : public Kernel {
 public:
  DepthwiseTapsKernel(const FusedConv& op, Geometry geometry, const Extents& data,
                      const KernelRequest& request)
      : geometry_(std::move(geometry)),
        maps_(data[1]),
        channels_(op.channels_last ? maps_ : 1),
        images_(data[0] * maps_ / channels_),
        piece_(std::clamp<std::int64_t>(kPieceFloats / channels_, 1, geometry_.output.back())),
        sweep_(op.epilogue, request, FusedConv::kFirstOperand) {
    for_each_index(geometry_.kernel, [&](const Extents& tap) { taps_.push_back(tap); });
  }

  std::string name() const override { return "vector:depthwise_taps"; }
  std::size_t scratch_bytes() const override { return thread_count() * own_bytes(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    Tensor weights = in[FusedConv::kWeights].reshaped({maps_, std::ssize(taps_)});
    if (channels_ > 1) weights = transposed(weights, {1, 0});
    const std::int64_t width = geometry_.output.back();
    const std::int64_t pieces = ceil_divide(width, piece_);
    const std::int64_t lines = images_ * element_count(geometry_.output) / width;
    parallel_for(lines * pieces, piece_ * channels_, [&](std::int64_t begin, std::int64_t end) {
      auto* const sums = reinterpret_cast<float*>(scratch + (thread_index() * own_bytes()));
      for (std::int64_t item = begin; item < end; ++item) {
        const std::int64_t first = item % pieces * piece_;
        const IndexRange pixels{first, std::min(first + piece_, width)};
        convolve(in, weights.bits<float>().data(), item / pieces, pixels, {sums, channels_});
        sweep_.run_range(sums, ((item / pieces * width) + first) * channels_,
                         pixels.size() * channels_, in, out[0].mutable_data());
      }
    });
  }

 private:
  /// The sums stay in the first-level cache.
  static constexpr std::int64_t kPieceFloats = 2048;

  std::int64_t own_bytes() const { return aligned_size(piece_ * channels_ * sizeof(float)); }

  void convolve(Inputs in, const float* weights, std::int64_t line, IndexRange pixels,
                Strided<float> sums) const {
    const std::int64_t last = geometry_.rank() - 1;
    const std::int64_t image = line / element_count(geometry_.output, 0, last);
    const std::int64_t map = channels_ == 1 ? image % maps_ : 0;
    std::fill_n(sums.data, pixels.size() * channels_, 0.0F);
    for (std::int64_t x = 0; in.has(FusedConv::kBias) && x < pixels.size(); ++x) {
      std::copy_n(&in[FusedConv::kBias].bits<float>()[map], channels_, sums[x]);
    }
    weights += map * std::ssize(taps_);
    const std::int64_t step = geometry_.strides[last];
    for (const Extents& tap : taps_) {
      const float* const own = std::exchange(weights, weights + channels_);
      const std::optional<std::int64_t> source =
          source_line(geometry_, line, std::span(tap).first(last));
      const std::int64_t start = geometry_.source(last, 0, tap[last]);
      const std::int64_t begin = std::max(pixels.begin, ceil_divide(-start, step));
      const std::int64_t end =
          std::min(pixels.end, ceil_divide(geometry_.input[last] - start, step));
      if (!source || begin >= end) continue;
      const std::int64_t pixel = (*source * geometry_.input[last]) + start + (begin * step);
      // A stride may exceed the input, and then no step is ever taken.
      const Strided from{&in[FusedConv::kData].bits<float>()[pixel * channels_],
                         (end - begin > 1 ? step : 1) * channels_};
      INGOT_DISPATCH(add_depthwise_tap)(from, own, end - begin,
                                        {sums[begin - pixels.begin], channels_});
    }
  }

  Geometry geometry_;
  std::int64_t maps_;
  std::int64_t channels_;
  std::int64_t images_;
  std::int64_t piece_;
  EpilogueSweep sweep_;
  std::vector<Extents> taps_;
};

}  // namespace

std::unique_ptr<Kernel> convolution::prepare_any_depthwise(const KernelRequest& request) {
  const auto* fused = request.op.as<FusedConv>();
  const FusedConv op = fused != nullptr ? *fused : FusedConv{.conv = *request.op.as<Conv>()};
  const Extents weights = request.input_shape(FusedConv::kWeights);
  if (request.in.element(FusedConv::kWeights) != ElementType::F32 || !op.conv.is_depthwise(weights))
    return nullptr;
  const Extents data = as_channels_first(request.input_shape(FusedConv::kData), op.channels_last);
  Geometry geometry = op.conv.geometry(data, weights);
  // An operand may broadcast the result to a larger output, which only the reference handles.
  if (data[0] * data[1] * element_count(geometry.output) != element_count(request.output_shape()))
    return nullptr;
  return std::make_unique<DepthwiseTapsKernel>(op, std::move(geometry), data, request);
}

}  // namespace ingot
#endif
