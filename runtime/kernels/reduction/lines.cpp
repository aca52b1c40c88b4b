// The kernels that rewrite each line along one axis.
#include "ir/ops/normalization/axis_normalization.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/reduction/cumulative.h"
#include "runtime/kernels/reduction/kernels.h"
#include "runtime/kernels/reduction/loops.h"

namespace ingot::reduction {
namespace {

class LineKernel final : public Kernel {
 public:
  LineKernel(std::string_view name, Loop loop, const KernelRequest& request, std::int64_t axis)
      : name_(name),
        loop_(loop),
        split_(request.input_shape(0), normalize_axis(axis, request.in.rank(0))) {}

  std::string name() const override { return std::string(name_); }
  std::optional<std::size_t> reusable_input() const override { return 0; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    constexpr std::int64_t kCost = 4;
    run_loop(loop_, split_, split_.size, kCost, in[0].bits<float>().data(),
             out[0].mutable_bits<float>().data());
  }

 private:
  std::string_view name_;
  Loop loop_;
  AxisSplit split_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_softmax(const KernelRequest& request) {
  const auto* logarithmic = request.op.as<LogSoftmax>();
  const std::int64_t axis =
      logarithmic != nullptr ? logarithmic->axis : request.op.as<Softmax>()->axis;
  return std::make_unique<LineKernel>("vector:softmax", find_softmax_loop(logarithmic != nullptr),
                                      request, axis);
}

std::unique_ptr<Kernel> prepare_running_sum(const KernelRequest& request) {
  const CumSum& op = *request.op.as<CumSum>();
  const std::optional<Extents> axis = request.in.integers(1);
  if (!axis) return nullptr;
  return std::make_unique<LineKernel>("vector:running_sum",
                                      find_running_sum_loop(op.exclusive, op.reverse), request,
                                      axis->front());
}

std::unique_ptr<Kernel> prepare_lp_normalization(const KernelRequest& request) {
  const LpNormalization& op = *request.op.as<LpNormalization>();
  return std::make_unique<LineKernel>("vector:lp_normalization", find_norm_loop(op.p), request,
                                      op.axis);
}

}  // namespace ingot::reduction
