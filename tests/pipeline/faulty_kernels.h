// Kernel tables in which a real kernel computes wrongly, for `SessionOptions` and `JobContext`.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// The kernel that the built-in table gives the node, or null.
inline std::unique_ptr<Kernel> prepare_builtin_kernel(const KernelRequest& request) {
  for (const KernelEntry& entry : kernel_table()) {
    if (!entry.types.contains(request.in.element(0)) ||
        std::ranges::count(entry.operators, request.op.name()) == 0) {
      continue;
    }
    if (auto kernel = entry.prepare(request)) return kernel;
  }
  return nullptr;
}

/// Runs a kernel, and then spoils the last of its f32 results, as a loop with a wrong tail would.
class WrongTailKernel final : public Kernel {
 public:
  explicit WrongTailKernel(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  static std::unique_ptr<Kernel> prepare(const KernelRequest& request) {
    std::unique_ptr<Kernel> kernel = prepare_builtin_kernel(request);
    return kernel ? std::make_unique<WrongTailKernel>(std::move(kernel)) : nullptr;
  }

  std::string name() const override { return kernel_->name(); }
  std::size_t scratch_bytes() const override { return kernel_->scratch_bytes(); }
  void run(Inputs in, Outputs out, std::byte* scratch) override {
    kernel_->run(in, out, scratch);
    out[0].mutable_values<float>().back() += 1;
  }

 private:
  std::unique_ptr<Kernel> kernel_;
};

/// The built-in table, after an entry that is asked first about this operator on f32.
inline std::vector<KernelEntry> table_with_fault(
    std::string_view op, decltype(KernelEntry::prepare) prepare = WrongTailKernel::prepare) {
  std::vector<KernelEntry> table = kernel_table();
  table.insert(table.begin(), {{op}, KernelFamily::Vector, {ElementType::F32}, prepare});
  return table;
}

}  // namespace ingot
