#include <mutex>

#include "ir/ops/quantization/quantize_linear.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/quantization/kernels.h"
#include "runtime/kernels/quantization/scaling_loops.h"

namespace ingot {
namespace {

/// Cuts the data into runs that have one scale, or consecutive scales.
class ScaleRuns {
 public:
  ScaleRuns(const Extents& shape, std::int64_t scale_count, std::int64_t axis,
            std::int64_t block_size)
      : split_(scale_count == 1 ? AxisSplit(Extents{element_count(shape)}, 0)
                                : AxisSplit(shape, normalize_axis(axis, std::ssize(shape)))),
        block_size_(block_size),
        is_single_(scale_count == 1) {}

  /// Calls `work(offset, count, scaling)` for each run, on several threads.
  template <class Work>
  void for_each(const float* scales, Codes zero_points, const Work& work) const {
    const auto each_of = [&](std::int64_t count, std::int64_t length, const auto& one) {
      parallel_for(count, length, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) one(i);
      });
    };
    const auto from = [&](std::int64_t index, bool per_element) {
      return RunScaling{scales + index, zero_points + index, per_element};
    };
    const std::int64_t size = split_.size;
    const std::int64_t inner = split_.inner;
    const std::int64_t blocks = block_size_ > 0 ? ceil_divide(size, block_size_) : 0;
    if (is_single_) {
      parallel_for(size, 1, [&](std::int64_t begin, std::int64_t end) {
        work(begin, end - begin, from(0, false));
      });
    } else if (block_size_ == 0 && inner == 1) {
      each_of(split_.outer, size, [&](std::int64_t row) { work(row * size, size, from(0, true)); });
    } else if (block_size_ == 0) {
      each_of(split_.outer * size, inner,
              [&](std::int64_t row) { work(row * inner, inner, from(row % size, false)); });
    } else if (inner == 1) {
      each_of(split_.outer * blocks, block_size_, [&](std::int64_t block) {
        const std::int64_t start = block % blocks * block_size_;
        work((block / blocks * size) + start, std::min(block_size_, size - start),
             from(block, false));
      });
    } else {
      each_of(split_.outer * size, inner, [&](std::int64_t row) {
        const std::int64_t block = (row / size * blocks) + (row % size / block_size_);
        work(row * inner, inner, from(block * inner, true));
      });
    }
  }

 private:
  AxisSplit split_;
  std::int64_t block_size_;
  bool is_single_;
};

void quantize(const ScaleRuns& runs, const Tensor& reals, const Tensor& scale,
              const Tensor& zero_point, Tensor& codes) {
  const float* source = reals.values<float>().data();
  const CodeRange range = CodeRange::of(codes.type());
  runs.for_each(scale.values<float>().data(), Codes::of(zero_point),
                [&](std::int64_t offset, std::int64_t count, RunScaling scaling) {
                  quantize_run(source + offset, count, scaling, range,
                               codes.mutable_data() + offset);
                });
}

class LinearQuantizationKernel final : public Kernel {
 public:
  LinearQuantizationKernel(const KernelRequest& request, std::int64_t axis, std::int64_t block_size)
      : runs_(request.input_shape(0), element_count(request.input_shape(1)), axis, block_size),
        quantizes_(request.op.is<QuantizeLinear>()) {
    if (!request.in.has(2)) zeros_ = Tensor::zeros(ElementType::U8, request.input_shape(1));
  }

  std::string name() const override { return quantizes_ ? "vector:quantize" : "vector:dequantize"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const Tensor& zero_point = in.has(2) ? in[2] : zeros_;
    if (quantizes_) {
      quantize(runs_, in[0], in[1], zero_point, out[0]);
      return;
    }
    const Codes codes = Codes::of(in[0]);
    float* reals = out[0].mutable_values<float>().data();
    runs_.for_each(in[1].values<float>().data(), Codes::of(zero_point),
                   [&](std::int64_t offset, std::int64_t count, RunScaling scaling) {
                     dequantize_run(codes + offset, count, scaling, reals + offset);
                   });
  }

 private:
  ScaleRuns runs_;
  bool quantizes_;
  Tensor zeros_;
};

class DynamicQuantizationKernel final : public Kernel {
 public:
  explicit DynamicQuantizationKernel(const Extents& shape) : runs_(shape, 1, 0, 0) {}

  std::string name() const override { return "vector:dynamic_quantize"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const float* reals = in[0].values<float>().data();
    RealRange whole;
    std::mutex guard;
    parallel_for(in[0].size(), 1, [&](std::int64_t begin, std::int64_t end) {
      const RealRange part = range_with_zero(reals + begin, end - begin);
      const std::scoped_lock lock(guard);
      whole = {std::min(whole.least, part.least), std::max(whole.greatest, part.greatest)};
    });
    DynamicQuantizeLinear::choose_parameters(whole.least, whole.greatest, out);
    quantize(runs_, in[0], out[1], out[2], out[0]);
  }

 private:
  ScaleRuns runs_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_linear_quantization(const KernelRequest& request) {
  const auto accept = [&](const auto& op, ElementType real, ElementType codes) {
    const bool suits = real == ElementType::F32 && request.in.element(1) == ElementType::F32 &&
                       (kBytes | kTinyIntegers).contains(codes);
    return suits ? std::make_unique<LinearQuantizationKernel>(request, op.axis, op.block_size)
                 : nullptr;
  };
  if (const auto* op = request.op.as<DequantizeLinear>()) {
    return accept(*op, request.out[0].element, request.in.element(0));
  }
  const QuantizeLinear& op = *request.op.as<QuantizeLinear>();
  if (op.precision != ElementType::Undefined && op.precision != ElementType::F32) return nullptr;
  return accept(op, request.in.element(0), request.out[0].element);
}

std::unique_ptr<Kernel> prepare_dynamic_quantization(const KernelRequest& request) {
  return std::make_unique<DynamicQuantizationKernel>(request.input_shape(0));
}

}  // namespace ingot
