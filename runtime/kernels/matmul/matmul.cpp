#include "runtime/kernels/matmul/matmul.h"

#include "ir/convert.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/strided_copy.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/layer_ending.h"
#include "runtime/product/rounded_blocks.h"

namespace ingot::matmul {
namespace {

using gemm::kWordBytes;
using gemm::Panels;
using Layer = FusedMatMul;

struct Matrix {
  gemm::Weights weights;
  Tensor totals;  ///< Of each channel, in int8.
};

class MatMulKernel final : public Kernel {
 public:
  MatMulKernel(std::string name, const KernelRequest& request, std::shared_ptr<const Matrix> matrix,
               LayerEnding ending, int zero_point = 0)
      : name_(std::move(name)), matrix_(std::move(matrix)), ending_(std::move(ending)) {
    const Extents data = request.input_shape(Layer::kData);
    rows_ = element_count(data) / data.back();
    run_.words = byte_size(request.in.element(Layer::kData), Extents{data.back()}) / kWordBytes;
    const auto* op = request.op.as<Layer>();
    skips_rows_ = op != nullptr && op->has_padding &&
                  element_count(request.input_shape(request.in.size() - 1)) == rows_;
    if (const auto* it = request.op.as<FusedWeightsOnlyMatMul>();
        it != nullptr && it->rounds_data) {
      rounds_blocks_ = gemm::has_rounded_blocks(it->weights.bits);
      rounded_floats_ = rounds_blocks_ ? 0 : element_count(data);
    }
    if (zero_point == 0) return;
    corrections_ = matrix_->totals.clone();
    gemm::write_corrections(matrix_->totals.bits<std::int32_t>().data(), zero_point,
                            corrections_.mutable_bits<std::int32_t>());
  }

  std::string name() const override { return name_; }
  std::size_t scratch_bytes() const override {
    return product_bytes() + (rounded_floats_ * sizeof(float));
  }
  std::optional<std::size_t> reusable_input() const override { return ending_.reusable_input(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    ending_.bind(in);
    if (skips_rows_) clear_padding(in[in.size() - 1].bits<bool>(), out[0]);
    if (skips_rows_ && wanted_.empty()) return;
    const std::byte* data = in[Layer::kData].data();
    if (rounded_floats_ > 0) {
      data = scratch + product_bytes();
      BlockRounding::round(
          in[Layer::kData].bits<float>(),
          std::span(reinterpret_cast<float*>(scratch + product_bytes()), rounded_floats_));
    }
    gemm::multiply_on_threads(
        {.rows = {data, run_.words * kWordBytes, {&run_, 1}},
         .row_count = rows_,
         .wanted = wanted_,
         .weights = &matrix_->weights,
         .start = corrections_.size() > 0 ? corrections_.bits<float>().data() : ending_.start(),
         .scaling = ending_.scaling(),
         .finish = &ending_.finish(),
         .place = ending_.place_in(out[0].mutable_data()),
         .rounds_blocks = rounds_blocks_},
        scratch);
  }

 private:
  std::size_t product_bytes() const {
    return thread_count() * gemm::product_scratch_bytes(matrix_->weights);
  }

  /// Notes the other rows in `wanted_`.
  void clear_padding(std::span<const bool> padding, Tensor& result) {
    const std::size_t row_bytes = result.byte_size() / rows_;
    wanted_.clear();
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (padding[row]) {
        std::fill_n(result.mutable_data() + (row * row_bytes), row_bytes, std::byte{0});
      } else if (!wanted_.empty() && wanted_.back().end == row) {
        ++wanted_.back().end;
      } else {
        wanted_.push_back({row, row + 1});
      }
    }
  }

  std::string name_;
  std::shared_ptr<const Matrix> matrix_;
  LayerEnding ending_;
  std::int64_t rows_ = 0;
  gemm::Run run_{};
  Tensor corrections_;
  bool skips_rows_ = false;
  bool rounds_blocks_ = false;
  /// Where this CPU gains nothing by integers, the data is rounded first, and stays floats.
  std::int64_t rounded_floats_ = 0;
  std::vector<IndexRange> wanted_;
};

std::optional<Matrix> matrix_of(std::optional<gemm::Weights> weights) {
  return weights ? std::optional(Matrix{std::move(*weights)}) : std::nullopt;
}

std::optional<Matrix> pack(const Layer& op, const Tensor& stored, const Tensor* scales) {
  if (stored.type() == ElementType::I16) {
    const Tensor columns = op.transposed_weights ? stored : transposed(stored, {1, 0});
    return matrix_of(gemm::Weights::of_codes(columns, 16, columns.shape()[1], *scales));
  }
  const Tensor weights = op.input ? stored : convert(stored, ElementType::F32);
  const std::int64_t channels = weights.shape()[op.channel_axis()];
  const std::int64_t words = static_cast<std::int64_t>(weights.byte_size()) / channels / kWordBytes;
  Matrix packed{{op.transposed_weights ? Panels::from_columns(weights.data(), words, channels)
                 : op.input            ? Panels::from_byte_rows(weights.data(), words, channels)
                                       : Panels::from_rows(weights.data(), words, channels)}};
  if (op.input) {
    packed.weights.tile = &gemm::vnni_int8_tile();
    packed.totals = packed.weights.byte_totals();
  }
  return packed;
}

/// Null for int16 weights that could overflow a sum.
std::shared_ptr<const Matrix> packed_matrix(const Layer& op, const KernelRequest& request) {
  const Tensor& weights = *request.in.constant(Layer::kWeights);
  const Tensor* scales = request.in.constant(Layer::kWeightScale);
  std::shared_ptr<const Matrix> packed = request.weights.get_if_made(
      weights, formatted("axis {} {}", op.channel_axis(), identity_of(scales)),
      [&] { return pack(op, weights, scales); });
  const bool holds_same_words =
      packed && weights.type() != ElementType::BF16 &&
      (weights.type() == ElementType::F32 ||
       (op.transposed_weights && weights.byte_size() / weights.shape()[0] % kWordBytes == 0));
  if (holds_same_words) {
    request.weights.spent().give_up(weights,
                                    [packed, by_column = op.transposed_weights](std::byte* to) {
                                      packed->weights.panels.unpack(to, by_column);
                                    });
  }
  return packed;
}

/// Declines weights that vary, and operands that broadcast the result to a larger output.
std::optional<LayerEnding> ending_of(const Epilogue& epilogue, const KernelRequest& request,
                                     std::int64_t channel_axis, std::optional<float> sum_scale) {
  for (const std::size_t slot : {Layer::kWeights, Layer::kWeightScale, Layer::kWeightZeroPoint}) {
    if (request.in.has(slot) && request.in.constant(slot) == nullptr) return std::nullopt;
  }
  Extents result = request.input_shape(Layer::kData);
  result.back() = request.input_shape(Layer::kWeights)[channel_axis];
  if (element_count(result) != element_count(request.output_shape())) return std::nullopt;
  return LayerEnding::of(epilogue, request, result.back(), sum_scale);
}

}  // namespace

std::unique_ptr<Kernel> prepare(const KernelRequest& request) {
  const Layer& op = *request.op.as<Layer>();
  const std::int64_t depth = request.input_shape(Layer::kData).back();
  if (op.input && (!machine().prefers_vnni() || depth % kWordBytes != 0 ||
                   depth > gemm::kDeepestInt8 || request.in.has(Layer::kWeightZeroPoint))) {
    return nullptr;
  }
  std::optional<LayerEnding> ending =
      ending_of(op.epilogue, request, op.channel_axis(),
                op.input ? std::optional(op.input->scale) : std::nullopt);
  if (!ending) return nullptr;
  std::shared_ptr<const Matrix> matrix = packed_matrix(op, request);
  if (!matrix) return nullptr;
  const char* floats = matrix->weights.is_int16() ? "vector:matmul_int16" : "vector:matmul";
  return std::make_unique<MatMulKernel>(op.input ? "vector:matmul_vnni" : floats, request,
                                        std::move(matrix), std::move(*ending),
                                        op.input ? op.input->zero_point : 0);
}

std::unique_ptr<Kernel> prepare_weights_only(const KernelRequest& request) {
  const auto& op = *request.op.as<FusedWeightsOnlyMatMul>();
  std::optional<LayerEnding> ending = ending_of(op.epilogue, request, 0, std::nullopt);
  if (!ending) return nullptr;
  const Tensor& codes = *request.in.constant(Layer::kWeights);
  const Tensor& scales = *request.in.constant(Layer::kWeightScale);
  const Tensor* zero_points = request.in.constant(Layer::kWeightZeroPoint);
  const std::string form = formatted("{} {} {}", op.weights.block_length(), identity_of(&scales),
                                     identity_of(zero_points));
  const bool in_integers = op.rounds_data && gemm::has_rounded_blocks(op.weights.bits);
  const auto pack_codes = [&] {
    return matrix_of(gemm::Weights::of_codes(codes, op.weights.bits, op.weights.block_length(),
                                             scales, zero_points));
  };
  return std::make_unique<MatMulKernel>(
      formatted("vector:int{}_{}", op.weights.bits, in_integers ? "blocks" : "weights"), request,
      request.weights.get_if_made(codes, form, pack_codes), std::move(*ending));
}

}  // namespace ingot::matmul
