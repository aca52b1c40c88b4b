#include "runtime/kernels/matmul/matmul.h"

#include "runtime/kernels/gemm/product.h"
#include "runtime/kernels/matmul/weights.h"
#include "runtime/kernels/threads.h"

namespace ingot::matmul {
namespace {

using gemm::kWordBytes;
using Layer = FusedMatMul;

/// Deeper int8 sums could overflow 32 bits.
constexpr std::int64_t kDeepestInt8 = INT32_MAX / (UINT8_MAX * 128);

/// What one thread computes.
struct Share {
  std::int64_t first_row;
  std::int64_t row_count;
  std::int64_t first_panel;
  std::int64_t last_panel;
};

/// A dynamic int8 layer's epilogue starts with a scale for each row and then the bias. The product
/// applies these as it turns its sums into real values.
struct Steps {
  Steps(const Layer& op, const KernelRequest& request)
      : bias(request.in.constant(Layer::kBias)), rest(op.epilogue) {
    if (!op.input || bias != nullptr) return;
    const Extents output = request.output_shape();
    const auto starts_with = [&](EpilogueStep::Kind kind, std::int64_t width, std::int64_t size) {
      if (rest.steps.empty() || rest.steps[0].kind != kind || !rest.steps[0].is_basic() ||
          rest.steps[0].operand) {
        return false;
      }
      const Extents shape = request.input_shape(first_operand);
      return (shape.empty() ? 1 : shape.back()) == width && element_count(shape) == size;
    };
    const auto take = [&] {
      rest.steps.erase(rest.steps.begin());
      return first_operand++;
    };
    if (!starts_with(EpilogueStep::Kind::Multiply, 1, element_count(output) / output.back()))
      return;
    row_scales = take();
    if (starts_with(EpilogueStep::Kind::Add, output.back(), output.back()) &&
        request.in.constant(first_operand) != nullptr) {
      bias = request.in.constant(take());
    }
  }

  std::optional<std::size_t> row_scales;
  const Tensor* bias;
  Epilogue rest;
  std::size_t first_operand = Layer::kFirstOperand;
};

class MatMulKernel final : public Kernel {
 public:
  MatMulKernel(const Layer& op, const KernelRequest& request, const Steps& steps,
               gemm::Finish finish)
      : is_int8_(op.input.has_value()),
        channels_(request.output_shape().back()),
        rows_(element_count(request.output_shape()) / channels_),
        weights_(packed_weights(op, request)),
        start_(gemm::padded_columns(is_int8_ ? nullptr : steps.bias, channels_)),
        row_scales_(steps.row_scales),
        finish_(std::move(finish)) {
    gemm::append_run(runs_, 0, panels().depth());
    if (!op.input) return;
    std::ranges::transform(weights_->sums, start_.mutable_bits<std::int32_t>().begin(),
                           [&](std::int32_t sum) { return -op.input->zero_point * sum; });
    shifts_ = gemm::padded_columns(steps.bias, channels_);
    scales_ = gemm::padded_columns(request.in.constant(Layer::kWeightScale), channels_);
    for (float& scale : scales_.mutable_values<float>()) scale *= op.input->scale;
  }

  std::string name() const override { return is_int8_ ? "vector:matmul_vnni" : "vector:matmul"; }
  std::size_t scratch_bytes() const override { return thread_count() * gemm::kProductScratchBytes; }
  std::optional<std::size_t> reusable_input() const override { return finish_.reusable_input(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    finish_.bind(in);
    const gemm::Place whole{out[0].mutable_data(), channels_ * finish_.element_bytes()};
    const std::int64_t row_bytes = panels().depth() * kWordBytes;
    for_each_share([&](const Share& share) {
      const std::int64_t first = share.first_row;
      gemm::multiply({.rows = {in[Layer::kData].data() + (first * row_bytes), row_bytes, runs_},
                      .row_count = share.row_count,
                      .weights = &panels(),
                      .start = start_.bits<float>().data(),
                      .scales = scales_.bits<float>().data(),
                      .row_scales = row_scales_ ? &in[*row_scales_].bits<float>()[first] : nullptr,
                      .shifts = shifts_.bits<float>().data(),
                      .finish = &finish_,
                      .place = finish_.moved(whole, first, 0)},
                     share.first_panel, share.last_panel,
                     scratch + (thread_index() * gemm::kProductScratchBytes));
    });
  }

 private:
  const gemm::Panels& panels() const { return weights_->panels; }

  /// Threads that share out the rows keep their data in their own caches from layer to layer. But
  /// each then reads all weights, which takes too long for few rows.
  template <class Work>
  void for_each_share(const Work& work) const {
    constexpr std::int64_t kLeastOwnRows = 48;
    const std::int64_t count = panels().count();
    const std::int64_t row_cost = panels().depth() * gemm::vectors_for(channels_);
    if (rows_ >= kLeastOwnRows * thread_count() || (count < thread_count() && rows_ > count)) {
      parallel_for(rows_, row_cost, [&](std::int64_t begin, std::int64_t end) {
        work(Share{begin, end - begin, 0, count});
      });
    } else {
      parallel_for(count, rows_ * row_cost / count, [&](std::int64_t begin, std::int64_t end) {
        work(Share{0, rows_, begin, end});
      });
    }
  }

  bool is_int8_;
  std::int64_t channels_;
  std::int64_t rows_;
  std::shared_ptr<const Weights> weights_;
  Tensor start_;
  std::optional<std::size_t> row_scales_;
  gemm::Finish finish_;
  std::vector<gemm::Run> runs_;
  Tensor scales_;
  Tensor shifts_;
};

}  // namespace

std::unique_ptr<Kernel> prepare(const KernelRequest& request) {
  const Layer& op = *request.op.as<Layer>();
  const Operands& in = request.in;
  for (std::size_t slot = Layer::kWeights; slot < Layer::kFirstOperand; ++slot) {
    if (in.has(slot) && in.constant(slot) == nullptr) return nullptr;
  }
  Extents result = request.input_shape(Layer::kData);
  const std::int64_t depth = result.back();
  result.back() = request.input_shape(Layer::kWeights)[op.channel_axis()];
  // An operand may broadcast the result to a larger output.
  if (element_count(result) != element_count(request.output_shape())) return nullptr;

  if (op.input && (!gemm::machine().has_vnni || depth % kWordBytes != 0 || depth > kDeepestInt8 ||
                   in.has(Layer::kWeightZeroPoint))) {
    return nullptr;
  }
  const Steps steps(op, request);
  const auto finish = gemm::Finish::of(steps.rest, request, steps.first_operand);
  return finish ? std::make_unique<MatMulKernel>(op, request, steps, *finish) : nullptr;
}

}  // namespace ingot::matmul
