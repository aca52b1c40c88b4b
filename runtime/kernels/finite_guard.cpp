#include "runtime/kernels/finite_guard.h"

#include <atomic>

#include "runtime/cpu/threads.h"
#include "runtime/simd/rows.h"

namespace ingot {
namespace {

bool is_finite(const Tensor& data) {
  std::atomic<bool> holds = true;
  parallel_for(data.size(), 1, [&](std::int64_t begin, std::int64_t end) {
    if (!is_finite_row(&data.values<float>()[begin], end - begin)) holds = false;
  });
  return holds;
}

class GuardedKernel final : public Kernel {
 public:
  GuardedKernel(Operator op, std::unique_ptr<Kernel> for_finite, std::unique_ptr<Kernel> for_any)
      : op_(std::move(op)), for_finite_(std::move(for_finite)), for_any_(std::move(for_any)) {}

  std::string name() const override { return for_finite_->name(); }
  std::size_t scratch_bytes() const override { return for_finite_->scratch_bytes(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    if (is_finite(in[0])) {
      for_finite_->run(in, out, scratch);
    } else if (for_any_) {
      for_any_->run(in, out, allocate_aligned(for_any_->scratch_bytes()).get());
    } else {
      op_.evaluate(in, out);
    }
  }

 private:
  Operator op_;
  std::unique_ptr<Kernel> for_finite_;
  std::unique_ptr<Kernel> for_any_;
};

}  // namespace

std::unique_ptr<Kernel> guard_for_finite_data(const KernelRequest& request,
                                              std::unique_ptr<Kernel> for_finite,
                                              std::unique_ptr<Kernel> for_any) {
  return std::make_unique<GuardedKernel>(request.op, std::move(for_finite), std::move(for_any));
}

}  // namespace ingot
