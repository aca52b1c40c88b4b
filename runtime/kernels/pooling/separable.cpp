#include <cmath>

#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/pooling/kernels.h"

namespace ingot {
namespace {

/// The elements under one window along one axis.
struct Taps {
  std::int64_t first;
  std::int64_t count;
  float divisor;
};

struct AxisPass {
  AxisSplit source;
  std::int64_t dilation;
  std::vector<Taps> windows;

  std::int64_t rows() const { return source.outer * std::ssize(windows); }
};

/// Nothing if a window holds only padding.
std::optional<std::vector<Taps>> windows_along(const Pooling& pooling, const Geometry& geometry,
                                               std::int64_t axis) {
  std::vector<Taps> windows;
  for (std::int64_t position = 0; position < geometry.output[axis]; ++position) {
    const auto taps_before = [&](std::int64_t bound) {
      const std::int64_t distance = bound - geometry.source(axis, position, 0);
      return std::clamp<std::int64_t>(ceil_divide(distance, geometry.dilations[axis]), 0,
                                      geometry.kernel[axis]);
    };
    const std::int64_t count = taps_before(geometry.input[axis]) - taps_before(0);
    if (count <= 0) return std::nullopt;
    const std::int64_t counted = pooling.count_include_pad
                                     ? taps_before(geometry.input[axis] + geometry.pads_end[axis])
                                     : count;
    windows.push_back({geometry.source(axis, position, taps_before(0)), count,
                       pooling.kind == PoolKind::Average ? static_cast<float>(counted) : 1});
  }
  return windows;
}

/// Sums are held in f64, because the square of an ordinary float may overflow or vanish.
template <class Fold>
void run_pass(const AxisPass& pass, const double* source, double* target, const Fold& fold) {
  const std::int64_t inner = pass.source.inner;
  const std::int64_t positions = std::ssize(pass.windows);
  parallel_for(
      pass.rows(), inner * pass.windows[0].count, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
          const Taps& taps = pass.windows[row % positions];
          const double* x = source + (((row / positions * pass.source.size) + taps.first) * inner);
          double* y = target + (row * inner);
          const double weight = 1.0 / taps.divisor;
#pragma omp simd
          for (std::int64_t i = 0; i < inner; ++i) y[i] = x[i] * weight;
          for (std::int64_t tap = 1; tap < taps.count; ++tap) {
            x += pass.dilation * inner;
#pragma omp simd
            for (std::int64_t i = 0; i < inner; ++i) y[i] = fold(y[i], x[i] * weight);
          }
        }
      });
}

class SeparablePool final : public Kernel {
 public:
  SeparablePool(const FusedPool& op, const KernelRequest& request, std::vector<AxisPass> passes)
      : op_(op),
        passes_(std::move(passes)),
        before_({}, request.input_shape(0)),
        after_(op.epilogue, request, FusedPool::kFirstOperand),
        capacity_(element_count(request.input_shape(0))) {
    for (const AxisPass& pass : passes_) {
      capacity_ = std::max(capacity_, pass.rows() * pass.source.inner);
    }
  }

  std::string name() const override { return "vector:separable_pool"; }
  std::size_t scratch_bytes() const override {
    return capacity_ * ((2 * sizeof(double)) + sizeof(float));
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    auto* source = reinterpret_cast<double*>(scratch);
    double* target = source + capacity_;
    auto* floats = reinterpret_cast<float*>(target + capacity_);
    if (op_.input) before_.run(in[0].data(), op_.input, in, floats);
    load(op_.input ? floats : in[0].bits<float>().data(), in[0].size(), source);
    for (const AxisPass& pass : passes_) {
      if (op_.pooling.kind == PoolKind::Max) {
        run_pass(pass, source, target,
                 [](double a, double b) { return a > b || std::isnan(a) ? a : b; });
      } else {
        run_pass(pass, source, target, std::plus());
      }
      std::swap(source, target);
    }
    std::transform(source, source + out[0].size(), floats, [root = squares()](double value) {
      return static_cast<float>(root ? std::sqrt(value) : value);
    });
    after_.run(floats, std::nullopt, in, out[0].mutable_data());
  }

 private:
  bool squares() const { return op_.pooling.kind == PoolKind::Lp && op_.pooling.p == 2; }

  void load(const float* x, std::int64_t count, double* terms) const {
    if (squares()) {
      std::transform(x, x + count, terms, [](double value) { return value * value; });
    } else if (op_.pooling.kind == PoolKind::Lp) {
      std::transform(x, x + count, terms, [](double value) { return std::abs(value); });
    } else {
      std::copy_n(x, count, terms);
    }
  }

  FusedPool op_;
  std::vector<AxisPass> passes_;
  EpilogueSweep before_;
  EpilogueSweep after_;
  std::int64_t capacity_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_separable_pooling(const KernelRequest& request) {
  const auto* fused = request.op.as<FusedPool>();
  const FusedPool op = fused != nullptr ? *fused : FusedPool{*pooling_of(request.op)};
  if (request.out.size() > 1 || (op.pooling.kind == PoolKind::Lp && op.pooling.p > 2))
    return nullptr;
  Extents shape = request.input_shape(0);
  const Geometry geometry = op.pooling.geometry(as_channels_first(shape, op.channels_last));
  std::vector<AxisPass> passes;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    std::optional<std::vector<Taps>> windows = windows_along(op.pooling, geometry, axis);
    if (!windows) return nullptr;
    const std::int64_t stored_axis = axis + (op.channels_last ? 1 : 2);
    passes.push_back(
        {AxisSplit(shape, stored_axis), geometry.dilations[axis], std::move(*windows)});
    shape[stored_axis] = geometry.output[axis];
  }
  return std::make_unique<SeparablePool>(op, request, std::move(passes));
}

}  // namespace ingot
