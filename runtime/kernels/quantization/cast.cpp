#include "ir/ops/quantization/cast.h"

#include "ir/convert.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/quantization/kernels.h"

namespace ingot {
namespace {

/// The compiler vectorizes the loops of ir/convert.h, so this only shares them among the threads.
class CastKernel final : public Kernel {
 public:
  std::string name() const override { return "vector:cast"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const Tensor source = in[0].reshaped({in[0].size()});
    const Tensor target = out[0].reshaped({in[0].size()});
    parallel_for(source.size(), 1, [&](std::int64_t begin, std::int64_t end) {
      Tensor part = target.rows(begin, end - begin);
      convert_into(source.rows(begin, end - begin), part);
    });
  }
};

}  // namespace

std::unique_ptr<Kernel> prepare_cast(const KernelRequest& request) {
  if (kTinyFloats.contains(request.op.as<Cast>()->to)) return nullptr;
  return std::make_unique<CastKernel>();
}

}  // namespace ingot
