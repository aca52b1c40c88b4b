// Measures channels-last pictures in blocks of pixels, each read twice while it is in the cache.
#include "ir/ops/fused/group_statistics.h"

#include "runtime/cpu/threads.h"
#include "runtime/kernels/normalization/normalization.h"
#include "runtime/kernels/normalization/normalization_loops.h"

namespace ingot {
namespace {

using Moments = FusedGroupStatistics::Moments;

/// Makes `all` those of its own pixels and of others that are this share of both.
void join(Moments& all, const Moments& others, double share) {
  const double step = others.mean - all.mean;
  all.mean += share * step;
  all.variance = ((1 - share) * (all.variance + (share * step * step))) + (share * others.variance);
}

class GroupStatisticsKernel final : public Kernel {
 public:
  explicit GroupStatisticsKernel(const FusedGroupStatistics& op) : op_(op) {}

  std::string name() const override { return "vector:group_statistics"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const std::int64_t channels = in[1].size();
    const std::int64_t area = in[0].size() / out[0].size();
    const std::int64_t shares =
        std::min(area, shares_for(static_cast<double>(area * channels), thread_count()));
    std::vector<Moments> moments(out[0].size());
    for (std::int64_t first = 0; first < out[0].size(); first += channels) {
      const Strided<const float> pixels{&in[0].bits<float>()[first * area], channels};
      std::vector<std::vector<Moments>> parts(shares);
      for_each_share(shares, [&](std::int64_t share) {
        parts[share] = measure(pixels, IndexRange::part(area, shares, share));
      });
      for (std::int64_t share = 0; share < shares; ++share) {
        const IndexRange own = IndexRange::part(area, shares, share);
        for (std::int64_t c = 0; c < channels; ++c)
          join(moments[first + c], parts[share][c], ratio(own.size(), own.end));
      }
    }
    op_.finish(moments, in, out);
  }

 private:
  static double ratio(std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }

  static std::vector<Moments> measure(Strided<const float> pixels, IndexRange range) {
    constexpr std::int64_t kBlock = 64;
    const std::int64_t channels = pixels.stride;
    std::vector<Moments> moments(channels);
    std::vector<float> means(channels);
    std::vector<float> variances(channels);
    for (std::int64_t at = range.begin; at < range.end; at += kBlock) {
      const std::int64_t count = std::min(kBlock, range.end - at);
      measure_columns(pixels[at], count, channels, means.data(), variances.data());
      const double share = ratio(count, at + count - range.begin);
      for (std::int64_t c = 0; c < channels; ++c) join(moments[c], {means[c], variances[c]}, share);
    }
    return moments;
  }

  FusedGroupStatistics op_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_group_statistics(const KernelRequest& request) {
  const FusedGroupStatistics& op = *request.op.as<FusedGroupStatistics>();
  return op.channels_last ? std::make_unique<GroupStatisticsKernel>(op) : nullptr;
}

}  // namespace ingot
