#include "runtime/kernels/normalization/normalization.h"

#include <cmath>

#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/batch_normalization.h"
#include "ir/ops/normalization/group_normalization.h"
#include "ir/ops/normalization/layer_normalization.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/normalization/normalization_loops.h"

namespace ingot {
namespace {

/// Null for an absent operand.
const float* floats(Inputs in, std::size_t i) {
  return in.has(i) ? in[i].values<float>().data() : nullptr;
}
float* floats(Outputs out, std::size_t i) {
  return out.has(i) ? out[i].mutable_values<float>().data() : nullptr;
}

bool is_all_f32(const KernelRequest& request) {
  for (std::size_t i = 0; i < request.in.size(); ++i) {
    if (request.in.has(i) && request.in.element(i) != ElementType::F32) return false;
  }
  return std::ranges::all_of(request.out,
                             [](const Type& type) { return type.element == ElementType::F32; });
}

class LayerKernel final : public Kernel {
 public:
  LayerKernel(std::int64_t width, bool centers, float epsilon)
      : width_(width), centers_(centers), epsilon_(epsilon) {}

  std::string name() const override { return centers_ ? "vector:layer_norm" : "vector:rms_norm"; }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* x = floats(in, 0);
    const RowNormalizer normalize{width_, centers_, epsilon_, floats(in, 1), floats(in, 2)};
    float* y = floats(out, 0);
    float* means = floats(out, 1);
    float* factors = floats(out, 2);
    parallel_for(in[0].size() / width_, width_, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin, count = 0; row < end; row += count) {
        count = std::min(normalize.band_rows(), end - row);
        const auto statistics = normalize(x + (row * width_), y + (row * width_), count);
        for (std::int64_t i = 0; means != nullptr && i < count; ++i)
          means[row + i] = statistics[i].mean;
        for (std::int64_t i = 0; factors != nullptr && i < count; ++i)
          factors[row + i] = statistics[i].factor;
      }
    });
  }

 private:
  std::int64_t width_;
  bool centers_;
  float epsilon_;
};

template <bool Centers>
std::unique_ptr<Kernel> prepare_normalizing_layer(const TrailingNormalization<Centers>& op,
                                                  const KernelRequest& request) {
  const Extents shape = request.input_shape(0);
  if (!scales_span_rows(request, shape, op.axis)) return nullptr;
  const AxisSplit split(shape, normalize_axis(op.axis, std::ssize(shape)));
  return std::make_unique<LayerKernel>(split.size * split.inner, Centers, op.epsilon);
}

class GroupKernel final : public Kernel {
 public:
  GroupKernel(const AxisSplit& split, std::int64_t groups, float epsilon)
      : split_(split), groups_(groups), epsilon_(epsilon) {}

  std::string name() const override { return "vector:group_norm"; }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* x = floats(in, 0);
    const float* scale = floats(in, 1);
    const float* bias = floats(in, 2);
    float* y = floats(out, 0);
    const std::int64_t area = split_.inner;
    const std::int64_t channels = split_.size / groups_;
    const std::int64_t width = channels * area;
    parallel_for(split_.outer * groups_, width, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t group = begin; group < end; ++group) {
        const auto [mean, factor] = measure_run(x + (group * width), width, true, epsilon_);
        for (std::int64_t i = 0; i < channels; ++i) {
          const std::int64_t channel = (group % groups_ * channels) + i;
          const std::int64_t start = (group * width) + (i * area);
          normalize_run(x + start, y + start, area, {mean, factor * scale[channel]}, bias[channel]);
        }
      }
    });
  }

 private:
  AxisSplit split_;
  std::int64_t groups_;
  float epsilon_;
};

class BatchKernel final : public Kernel {
 public:
  BatchKernel(const AxisSplit& split, float epsilon, const Operands& in)
      : split_(split), epsilon_(epsilon), factors_(split.size) {
    has_fixed_factors_ = in.constant(kScale) != nullptr && in.constant(kVariance) != nullptr;
    if (has_fixed_factors_) set_factors(*in.constant(kScale), *in.constant(kVariance));
  }

  std::string name() const override { return "vector:batch_norm"; }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    if (!has_fixed_factors_) set_factors(in[kScale], in[kVariance]);
    const float* x = floats(in, kX);
    const float* bias = floats(in, kBias);
    const float* mean = floats(in, kMean);
    float* y = floats(out, 0);
    // Where a channel is a single value, the vectors run across the channels.
    const bool across = split_.inner == 1;
    const std::int64_t width = across ? split_.size : split_.inner;
    parallel_for(in[kX].size() / width, width, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row) {
        const std::int64_t start = row * width;
        if (across) {
          normalize_each(x + start, y + start, width, mean, factors_.data(), bias);
        } else {
          const std::int64_t c = row % split_.size;
          normalize_run(x + start, y + start, width, {mean[c], factors_[c]}, bias[c]);
        }
      }
    });
  }

 private:
  enum Input : std::size_t { kX, kScale, kBias, kMean, kVariance };

  void set_factors(const Tensor& scale, const Tensor& variance) {
    std::ranges::transform(scale.values<float>(), variance.values<float>(), factors_.begin(),
                           [&](float s, float v) { return s / std::sqrt(v + epsilon_); });
  }

  AxisSplit split_;
  float epsilon_;
  std::vector<float> factors_;
  bool has_fixed_factors_;
};

class LrnKernel final : public Kernel {
 public:
  LrnKernel(const LRN& op, const AxisSplit& split) : op_(op), split_(split) {}

  std::string name() const override { return "vector:lrn"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* x = floats(in, 0);
    float* y = floats(out, 0);
    const std::int64_t area = split_.inner;
    const std::int64_t cost = area * std::min(op_.size, split_.size);
    const float weight = op_.alpha / static_cast<float>(op_.size);
    parallel_for(split_.outer * split_.size, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t plane = begin; plane < end; ++plane) {
        const std::int64_t channel = plane % split_.size;
        const auto [first, last] = op_.window(channel, split_.size);
        const float* planes = x + ((plane - channel + first) * area);
        normalize_locally(x + (plane * area), y + (plane * area),
                          {planes, last - first, area, op_.bias, weight, op_.beta});
      }
    });
  }

 private:
  LRN op_;
  AxisSplit split_;
};

}  // namespace

bool scales_span_rows(const KernelRequest& request, Extents shape, std::int64_t axis) {
  std::fill_n(shape.begin(), normalize_axis(axis, std::ssize(shape)), 1);
  for (const std::size_t i : {1, 2}) {
    if (!request.in.has(i)) continue;
    Extents given = request.input_shape(i);
    given.insert(given.begin(), shape.size() - given.size(), 1);
    if (given != shape) return false;
  }
  return true;
}

std::unique_ptr<Kernel> prepare_layer_normalization(const KernelRequest& request) {
  if (!is_all_f32(request)) return nullptr;
  if (const auto* op = request.op.as<LayerNormalization>())
    return prepare_normalizing_layer(*op, request);
  return prepare_normalizing_layer(*request.op.as<RMSNormalization>(), request);
}

std::unique_ptr<Kernel> prepare_group_normalization(const KernelRequest& request) {
  const AxisSplit split(request.input_shape(0), 1);
  if (const auto* op = request.op.as<GroupNormalization>()) {
    return std::make_unique<GroupKernel>(split, op->num_groups, op->epsilon);
  }
  return std::make_unique<GroupKernel>(split, split.size,
                                       request.op.as<InstanceNormalization>()->epsilon);
}

std::unique_ptr<Kernel> prepare_batch_normalization(const KernelRequest& request) {
  const auto& op = *request.op.as<BatchNormalization>();
  if (op.training_mode || request.in.rank(0) < 2 || !is_all_f32(request)) return nullptr;
  return std::make_unique<BatchKernel>(AxisSplit(request.input_shape(0), 1), op.epsilon,
                                       request.in);
}

std::unique_ptr<Kernel> prepare_lrn(const KernelRequest& request) {
  const auto& op = *request.op.as<LRN>();
  // Within these bounds the power stays in the range of the vector exponential.
  const bool is_tame =
      std::isnormal(op.bias) && op.bias > 0 && op.alpha >= 0 && op.beta >= 0 && op.beta <= 1;
  if (!is_tame) return nullptr;
  return std::make_unique<LrnKernel>(op, AxisSplit(request.input_shape(0), 1));
}

}  // namespace ingot
