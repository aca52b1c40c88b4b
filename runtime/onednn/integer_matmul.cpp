#include "ir/ops/quantization/integer_sums.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/primitive.h"

namespace ingot::onednn {
namespace {

/// Calls the integer gemm, since the matmul primitive may pass its sums through f32.
class IntegerMatMulKernel final : public Kernel {
 public:
  explicit IntegerMatMulKernel(std::int8_t weights_zero_point)
      : weights_zero_point_(weights_zero_point) {}

  std::string name() const override { return "onednn:gemm_u8s8s32"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const Tensor& weights = in[kIntegerSlots.weights];
    const std::int64_t depth = weights.shape()[0];
    const std::int64_t channels = weights.shape()[1];
    const std::size_t slot = kIntegerSlots.data_zero_point;
    const std::uint8_t zero_point = in.has(slot) ? in[slot].values<std::uint8_t>()[0] : 0;
    const std::int32_t result_offset = 0;
    const dnnl::status status = dnnl::threadpool_interop::gemm_u8s8s32(
        'N', 'N', 'F', in[0].size() / depth, channels, depth, 1,
        in[0].values<std::uint8_t>().data(), depth, zero_point,
        weights.values<std::int8_t>().data(), channels, weights_zero_point_, 0,
        out[0].mutable_values<std::int32_t>().data(), channels, &result_offset, pool());
    if (status != dnnl::status::success) {
      internal_fault("oneDNN's integer gemm failed with status {}", static_cast<int>(status));
    }
  }

 private:
  std::int8_t weights_zero_point_;
};

/// The weights' zero point, if it is constant and the same for every column.
std::optional<std::int8_t> common_zero_point(const Operands& in) {
  if (!in.has(kIntegerSlots.weights_zero_point)) return 0;
  const Tensor* tensor = in.constant(kIntegerSlots.weights_zero_point);
  if (tensor == nullptr) return std::nullopt;
  const auto [least, greatest] = std::ranges::minmax(tensor->values<std::int8_t>());
  return least == greatest ? std::optional(least) : std::nullopt;
}

}  // namespace

std::unique_ptr<Kernel> prepare_integer_matmul(const KernelRequest& request) {
  const Operands& in = request.in;
  const std::size_t slot = kIntegerSlots.data_zero_point;
  if (!gemm_sums_in_32_bits() || in.element(kIntegerSlots.weights) != ElementType::I8 ||
      in.rank(kIntegerSlots.weights) != 2 ||
      (in.has(slot) && element_count(request.input_shape(slot)) != 1)) {
    return nullptr;
  }
  const std::optional<std::int8_t> zero_point = common_zero_point(in);
  return zero_point ? std::make_unique<IntegerMatMulKernel>(*zero_point) : nullptr;
}

}  // namespace ingot::onednn
