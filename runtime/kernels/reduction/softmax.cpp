#include "ir/ops/normalization/softmax.h"

#include "runtime/kernels/reduction/kernels.h"
#include "runtime/kernels/reduction/loops.h"

namespace ingot::reduction {
namespace {

class SoftmaxKernel final : public Kernel {
 public:
  SoftmaxKernel(Loop loop, const AxisSplit& split) : loop_(loop), split_(split) {}

  std::string name() const override { return "vector:softmax"; }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    constexpr std::int64_t kCost = 4;
    run_loop(loop_, split_, split_.size, kCost, in[0].bits<float>().data(),
             out[0].mutable_bits<float>().data());
  }

 private:
  Loop loop_;
  AxisSplit split_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_softmax(const KernelRequest& request) {
  const auto* logarithmic = request.op.as<LogSoftmax>();
  const std::int64_t axis =
      logarithmic != nullptr ? logarithmic->axis : request.op.as<Softmax>()->axis;
  return std::make_unique<SoftmaxKernel>(
      find_softmax_loop(logarithmic != nullptr),
      AxisSplit(request.input_shape(0), normalize_axis(axis, request.in.rank(0))));
}

}  // namespace ingot::reduction
