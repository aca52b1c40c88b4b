#include "ir/ops/fused/rotary.h"

#include "runtime/cpu/threads.h"
#include "runtime/kernels/attention/attention.h"

namespace ingot {
namespace {

/// The operator's own loop keeps up with memory, so this only shares the tokens among threads.
class RotaryKernel final : public Kernel {
 public:
  explicit RotaryKernel(const FusedRotary& op) : op_(op) {}

  std::string name() const override { return "vector:rotary"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const Extents& shape = out[0].shape();
    parallel_for(shape[0] * shape[1], shape[2],
                 [&](std::int64_t begin, std::int64_t end) { op_.turn(in, begin, end, out[0]); });
  }

 private:
  FusedRotary op_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_rotary(const KernelRequest& request) {
  return std::make_unique<RotaryKernel>(*request.op.as<FusedRotary>());
}

}  // namespace ingot
