#include "runtime/kernels/vector/epilogue_sweep.h"

#include "ir/ops/fused/elementwise.h"
#include "runtime/kernels/threads.h"
#include "runtime/kernels/vector/rows.h"

namespace ingot {
namespace {

constexpr std::int64_t kBlock = 1024;
using Block = std::array<float, kBlock>;

class SweepKernel final : public Kernel {
 public:
  SweepKernel(const FusedElementwise& op, const KernelRequest& request)
      : input_(op.input), sweep_(op.epilogue, request, FusedElementwise::kFirstOperand) {}

  std::string name() const override { return "vector:elementwise"; }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    sweep_.run(in[0].data(), input_, in, out[0].mutable_data());
  }

 private:
  std::optional<Quantization> input_;
  EpilogueSweep sweep_;
};

}  // namespace

EpilogueSweep::EpilogueSweep(Epilogue epilogue, const Extents& shape)
    : epilogue_(std::move(epilogue)), size_(element_count(shape)) {}

EpilogueSweep::EpilogueSweep(Epilogue epilogue, const KernelRequest& request,
                             std::size_t first_operand)
    : EpilogueSweep(std::move(epilogue), request.output_shape()) {
  first_operand_ = first_operand;
  const Extents shape = request.output_shape();
  for (std::size_t i = 0; i < epilogue_.operand_count(); ++i) {
    operands_.emplace_back(shape, broadcast_strides(request.input_shape(first_operand + i), shape));
  }
}

const float* EpilogueSweep::read_block(const StridedWalk& view, const Tensor& tensor,
                                       const std::optional<Quantization>& quantization,
                                       std::int64_t start, std::int64_t count, float* buffer) {
  const std::int64_t row_length = view.extents.back();
  const bool repeats = view.strides.back() == 0;
  for (std::int64_t done = 0; done < count;) {
    std::int64_t offset = 0;
    std::int64_t rest = start + done;
    for (std::size_t axis = view.extents.size(); axis-- > 0; rest /= view.extents[axis]) {
      offset += rest % view.extents[axis] * view.strides[axis];
    }
    const std::int64_t length = std::min(count - done, row_length - ((start + done) % row_length));
    if (quantization) {
      const std::uint8_t* stored = &tensor.bits<std::uint8_t>()[offset];
      if (repeats) {
        std::fill_n(buffer + done, length, quantization->dequantize(*stored));
      } else {
        dequantize_row(*quantization, stored, buffer + done, length);
      }
    } else if (const float* real = &tensor.bits<float>()[offset]; repeats) {
      std::fill_n(buffer + done, length, *real);
    } else if (length == count) {
      return real;
    } else {
      std::copy_n(real, length, buffer + done);
    }
    done += length;
  }
  return buffer;
}

void EpilogueSweep::run_range(const float* values, std::int64_t start, std::int64_t count,
                              Inputs in, void* target) const {
  alignas(kTensorAlignment) Block work;
  alignas(kTensorAlignment) Block operand_buffer;
  for (std::int64_t done = 0; done < count; done += kBlock) {
    const std::int64_t at = start + done;
    const std::int64_t length = std::min(kBlock, count - done);
    float* const last = epilogue_.output ? work.data() : static_cast<float*>(target) + at;
    const float* current = values + done;
    std::size_t operand = 0;
    for (const EpilogueStep& step : epilogue_.steps) {
      float* const next = &step == &epilogue_.steps.back() ? last : work.data();
      if (step.has_operand()) {
        const float* other = read_block(operands_[operand], in[first_operand_ + operand],
                                        step.operand, at, length, operand_buffer.data());
        (step.kind == EpilogueStep::Kind::Add ? add_rows : multiply_rows)(current, other, next,
                                                                          length);
        ++operand;
      } else {
        activate_row(step.activation, current, next, length);
      }
      current = next;
    }
    if (epilogue_.output) {
      quantize_row(*epilogue_.output, current, static_cast<std::uint8_t*>(target) + at, length);
    } else if (current != last) {
      std::copy_n(current, length, last);
    }
  }
}

void EpilogueSweep::run(const void* source, const std::optional<Quantization>& quantization,
                        Inputs in, void* target) const {
  parallel_for(ceil_divide(size_, kBlock), kBlock, [&](std::int64_t begin, std::int64_t end) {
    alignas(kTensorAlignment) Block real;
    for (std::int64_t at = begin * kBlock; at < end * kBlock; at += kBlock) {
      const std::int64_t length = std::min(kBlock, size_ - at);
      if (quantization) {
        dequantize_row(*quantization, static_cast<const std::uint8_t*>(source) + at, real.data(),
                       length);
      }
      run_range(quantization ? real.data() : static_cast<const float*>(source) + at, at, length, in,
                target);
    }
  });
}

std::unique_ptr<Kernel> prepare_sweep(const KernelRequest& request) {
  if (element_count(request.input_shape(0)) != element_count(request.output_shape())) {
    return nullptr;
  }
  if (const auto* fused = request.op.as<FusedElementwise>()) {
    return std::make_unique<SweepKernel>(*fused, request);
  }
  const std::optional<Activation> activation = request.op.activation(request.in);
  if (!activation) return nullptr;
  return std::make_unique<SweepKernel>(
      FusedElementwise{.epilogue = {{{.activation = *activation}}}}, request);
}

}  // namespace ingot
