#include "runtime/kernels/elementwise/sweep.h"

#include "ir/ops/fused/elementwise.h"
#include "runtime/cpu/threads.h"
#include "runtime/simd/rows.h"

namespace ingot {
namespace {

constexpr std::int64_t kBlock = 1024;
using Block = std::array<float, kBlock>;

using Kind = EpilogueStep::Kind;

/// Calls `work(start, length, buffer)` for each block of so many elements, on the threads.
template <class Work>
void for_each_block(std::int64_t size, const Work& work) {
  parallel_for(ceil_divide(size, kBlock), kBlock, [&](std::int64_t begin, std::int64_t end) {
    alignas(kTensorAlignment) Block buffer;
    for (std::int64_t at = begin * kBlock; at < end * kBlock; at += kBlock) {
      work(at, std::min(kBlock, size - at), buffer.data());
    }
  });
}

elementwise::Loop find_loop(Kind kind) {
  using elementwise::Function;
  static const std::map<Kind, Function> functions{{Kind::Add, Function::Add},
                                                  {Kind::Multiply, Function::Multiply},
                                                  {Kind::Subtract, Function::Subtract},
                                                  {Kind::SubtractFrom, Function::Subtract},
                                                  {Kind::Divide, Function::Divide},
                                                  {Kind::DivideInto, Function::Divide},
                                                  {Kind::Minimum, Function::Minimum},
                                                  {Kind::Maximum, Function::Maximum},
                                                  {Kind::PRelu, Function::PRelu},
                                                  {Kind::Abs, Function::Abs},
                                                  {Kind::Square, Function::Square},
                                                  {Kind::Sqrt, Function::Sqrt},
                                                  {Kind::Reciprocal, Function::Reciprocal},
                                                  {Kind::Exp, Function::Exp},
                                                  {Kind::Log, Function::Log},
                                                  {Kind::Erf, Function::Erf},
                                                  {Kind::Softplus, Function::Softplus},
                                                  {Kind::Softsign, Function::Softsign}};
  return kind == Kind::Activation ? nullptr : elementwise::find_vector_loop(functions.at(kind));
}

class SweepKernel final : public Kernel {
 public:
  SweepKernel(const FusedElementwise& op, const KernelRequest& request)
      : input_(op.input),
        reader_(request.input_shape(0), request.output_shape()),
        sweep_(op.epilogue, request, FusedElementwise::kFirstOperand),
        is_broadcast_(element_count(request.input_shape(0)) !=
                      element_count(request.output_shape())) {}

  std::string name() const override { return "vector:elementwise"; }
  std::optional<std::size_t> reusable_input() const override {
    return is_broadcast_ ? std::nullopt : std::optional<std::size_t>(0);
  }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    void* target = out[0].mutable_data();
    for_each_block(out[0].size(), [&](std::int64_t at, std::int64_t length, float* buffer) {
      sweep_.run_range(reader_.read(in[0], input_, at, length, buffer), at, length, in, target);
    });
  }

 private:
  std::optional<Quantization> input_;
  BroadcastReader reader_;
  EpilogueSweep sweep_;
  bool is_broadcast_;
};

}  // namespace

BroadcastReader::BroadcastReader(const Extents& input, const Extents& output)
    : walk_(output, {input}) {
  const auto varies = std::ranges::find_if(input, [](std::int64_t size) { return size != 1; });
  period_ = element_count(std::span(output).last(input.end() - varies));
}

const float* BroadcastReader::read(const Tensor& tensor,
                                   const std::optional<Quantization>& quantization,
                                   std::int64_t start, std::int64_t count, float* buffer) const {
  if (!quantization && tensor.size() == walk_.size()) return &tensor.bits<float>()[start];
  const bool repeats = walk_.step(0) == 0;
  // Short rows, such as the channels of a pixel, are slow to fetch one by one.
  std::int64_t done = period_ > 1 ? std::min(count, period_) : count;
  walk_.for_each_run(start, start + done, [&](const BroadcastLoop::Run& run) {
    float* to = buffer + (run.output - start);
    if (quantization) {
      const std::uint8_t* stored = &tensor.bits<std::uint8_t>()[run.inputs[0]];
      if (repeats) {
        std::fill_n(to, run.count, quantization->dequantize(*stored));
      } else {
        dequantize_row(*quantization, stored, to, run.count);
      }
    } else if (const float* real = &tensor.bits<float>()[run.inputs[0]]; repeats) {
      std::fill_n(to, run.count, *real);
    } else {
      std::copy_n(real, run.count, to);
    }
  });
  for (; done < count; done *= 2) std::copy_n(buffer, std::min(done, count - done), buffer + done);
  return buffer;
}

EpilogueSweep::EpilogueSweep(Epilogue epilogue, const Extents& shape)
    : epilogue_(std::move(epilogue)), size_(element_count(shape)) {
  for (const EpilogueStep& step : epilogue_.steps) loops_.push_back(find_loop(step.kind));
}

EpilogueSweep::EpilogueSweep(Epilogue epilogue, const KernelRequest& request,
                             std::size_t first_operand)
    : EpilogueSweep(std::move(epilogue), request.output_shape()) {
  first_operand_ = first_operand;
  const Extents shape = request.output_shape();
  for (std::size_t i = 0; i < epilogue_.operand_count(); ++i) {
    operands_.emplace_back(request.input_shape(first_operand + i), shape);
  }
}

void EpilogueSweep::run_range(const float* values, std::int64_t start, std::int64_t count,
                              Inputs in, void* target) const {
  static const BroadcastLoop side_by_side({kBlock}, {{kBlock}, {kBlock}});
  alignas(kTensorAlignment) Block work;
  alignas(kTensorAlignment) Block operand_buffer;
  for (std::int64_t done = 0; done < count; done += kBlock) {
    const std::int64_t at = start + done;
    const std::int64_t length = std::min(kBlock, count - done);
    float* const last = epilogue_.output ? work.data() : static_cast<float*>(target) + at;
    const float* current = values + done;
    std::size_t operand = 0;
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      const EpilogueStep& step = epilogue_.steps[i];
      float* const next = i + 1 == loops_.size() ? last : work.data();
      elementwise::LoopData data{{current}, next};
      if (step.has_operand()) {
        data.inputs[1] = operands_[operand].read(in[first_operand_ + operand], step.operand, at,
                                                 length, operand_buffer.data());
        ++operand;
      }
      if (step.kind == Kind::SubtractFrom || step.kind == Kind::DivideInto) {
        std::swap(data.inputs[0], data.inputs[1]);
      }
      if (loops_[i] != nullptr) {
        loops_[i](side_by_side, data, 0, length);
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
  for_each_block(size_, [&](std::int64_t at, std::int64_t length, float* real) {
    if (quantization) {
      dequantize_row(*quantization, static_cast<const std::uint8_t*>(source) + at, real, length);
    }
    run_range(quantization ? real : static_cast<const float*>(source) + at, at, length, in, target);
  });
}

std::unique_ptr<Kernel> prepare_sweep(const KernelRequest& request) {
  if (const auto* fused = request.op.as<FusedElementwise>()) {
    return std::make_unique<SweepKernel>(*fused, request);
  }
  const std::optional<Activation> activation = request.op.activation(request.in);
  if (!activation) return nullptr;
  return std::make_unique<SweepKernel>(
      FusedElementwise{.epilogue = {{{.activation = *activation}}}}, request);
}

}  // namespace ingot
