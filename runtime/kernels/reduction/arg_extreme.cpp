#include "ir/ops/reduction/arg_extreme.h"

#include <bit>
#include <cmath>

#include "runtime/cpu/threads.h"
#include "runtime/kernels/reduction/kernels.h"

namespace ingot::reduction {
namespace {

/// Lines that are searched side by side.
constexpr std::int64_t kLanes = 64;

/// The largest value so far in each lane, and the row that held it. The first of equals stays.
struct Leaders {
  std::array<float, kLanes> values;
  std::array<std::int32_t, kLanes> rows{};

  Leaders() { values.fill(-INFINITY); }

  void meet(const float* x, float sign, std::int64_t lanes, std::int32_t row) {
#pragma omp simd
    for (std::int64_t i = 0; i < lanes; ++i) {
      const float value = x[i] * sign;
      // Masks in place of branches, which would keep the loop scalar. The first NaN stays.
      const std::int32_t wins = -(static_cast<std::int32_t>(!(value <= values[i])) &
                                  static_cast<std::int32_t>(!std::isnan(values[i])));
      rows[i] = (row & wins) | (rows[i] & ~wins);
      values[i] = std::bit_cast<float>((std::bit_cast<std::int32_t>(value) & wins) |
                                       (std::bit_cast<std::int32_t>(values[i]) & ~wins));
    }
  }
};

class ArgExtremeKernel final : public Kernel {
 public:
  ArgExtremeKernel(const AxisSplit& split, float sign) : split_(split), sign_(sign) {}

  std::string name() const override { return "vector:arg_extreme"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* x = in[0].bits<float>().data();
    std::int64_t* y = out[0].mutable_values<std::int64_t>().data();
    const std::int64_t blocks = ceil_divide(split_.inner, kLanes);
    const std::int64_t cost = split_.size * std::min(split_.inner, kLanes);
    parallel_for(split_.outer * blocks, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t job = begin; job < end; ++job) {
        const std::int64_t outer = job / blocks;
        const std::int64_t start = job % blocks * kLanes;
        const float* source = x + (outer * split_.size * split_.inner) + start;
        if (split_.inner == 1) {
          y[outer] = search_line(source);
        } else {
          search_columns(source, std::min(kLanes, split_.inner - start),
                         y + (outer * split_.inner) + start);
        }
      }
    });
  }

 private:
  std::int64_t search_line(const float* x) const {
    std::int64_t found = 0;
    float best = -INFINITY;
    for (std::int64_t i = 0; i < split_.size; ++i) {
      const float value = x[i] * sign_;
      if (value <= best) continue;
      if (std::isnan(value)) return i;
      best = value;
      found = i;
    }
    return found;
  }

  void search_columns(const float* x, std::int64_t lanes, std::int64_t* y) const {
    Leaders leaders;
    for (std::int32_t row = 0; row < split_.size; ++row) {
      leaders.meet(x + (row * split_.inner), sign_, lanes, row);
    }
    std::copy_n(leaders.rows.begin(), lanes, y);
  }

  AxisSplit split_;
  float sign_;
};

template <class Op>
std::unique_ptr<Kernel> prepare(const Op& op, const Extents& shape, float sign) {
  const AxisSplit split(shape, normalize_axis(op.axis, std::ssize(shape)));
  if (op.select_last_index || split.size > INT32_MAX) return nullptr;
  return std::make_unique<ArgExtremeKernel>(split, sign);
}

}  // namespace

std::unique_ptr<Kernel> prepare_arg_extreme(const KernelRequest& request) {
  if (const auto* op = request.op.as<ArgMax>()) return prepare(*op, request.input_shape(0), 1);
  return prepare(*request.op.as<ArgMin>(), request.input_shape(0), -1);
}

}  // namespace ingot::reduction
