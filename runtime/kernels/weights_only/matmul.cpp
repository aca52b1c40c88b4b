// A few rows multiply the codes as they stream in, which is bound by memory. Many rows share a
// piece of a panel that is expanded to f32 in the cache.
#include "runtime/kernels/gemm/pass.h"
#include "runtime/kernels/threads.h"
#include "runtime/kernels/vector/epilogue_sweep.h"
#include "runtime/kernels/weights_only/kernels.h"
#include "runtime/kernels/weights_only/panels.h"

namespace ingot::weights_only {
namespace {

using Layer = FusedLayer;

/// A block's sums, a piece of its data and the expanded weights stay in the second-level cache.
constexpr std::int64_t kMostBlockRows = 264;
constexpr std::int64_t kMostBlockChannels = 256;
constexpr std::int64_t kPieceDepth = 256;
/// The height of a tile of sums.
constexpr std::int64_t kTileRows = 6;
/// About this many multiply-adds take as long as `parallel_for` counts for one element.
constexpr std::int64_t kProductsPerElement = 8;

/// Cuts `count` into parts of whole units that are about equal, and gives their size.
std::int64_t part_size(std::int64_t count, std::int64_t parts, std::int64_t unit) {
  return ceil_divide(ceil_divide(count, parts), unit) * unit;
}

void multiply_expanded(const RowProduct& product, const float* weights, std::int64_t width) {
  static const gemm::Finish just_store{.is_short = true};
  const gemm::Run run{0, product.depth};
  gemm::run_pass({.rows = {reinterpret_cast<const std::byte*>(product.data),
                           product.data_stride * gemm::kWordBytes,
                           {&run, 1}},
                  .row_count = product.rows,
                  .weights = weights,
                  .panel = {0, width, gemm::vectors_for(width), width},
                  .start = product.sums,
                  .start_stride = product.sums_stride,
                  .finish = &just_store,
                  .place = {reinterpret_cast<std::byte*>(product.sums),
                            product.sums_stride * gemm::kWordBytes}});
}

class MatMulKernel final : public Kernel {
 public:
  MatMulKernel(const FusedWeightsOnlyMatMul& op, std::int64_t rows, const KernelRequest& request)
      : panels_(op.weights, request),
        sweep_(op.epilogue, request, Layer::kFirstOperand),
        name_(formatted("vector:int{}_weights", op.weights.bits)),
        rows_(rows),
        depth_(op.weights.depth),
        channels_(request.input_shape(Layer::kWeights)[0]),
        width_(panel_channels()) {
    const std::int64_t threads = thread_count();
    const std::int64_t channel_parts =
        ceil_divide(channels_, kMostBlockChannels * threads) * threads;
    block_channels_ = part_size(channels_, channel_parts, width_);
    const std::int64_t row_parts = std::max(ceil_divide(rows_, kMostBlockRows),
                                            threads / ceil_divide(channels_, block_channels_));
    block_rows_ = std::min(rows_, part_size(rows_, row_parts, kTileRows));
  }

  std::string name() const override { return name_; }
  std::size_t scratch_bytes() const override {
    return thread_count() * own_floats() * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::int64_t bands = ceil_divide(rows_, block_rows_);
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      float* own = reinterpret_cast<float*>(scratch) + (thread_index() * own_floats());
      for (std::int64_t index = begin; index < end; ++index) {
        const std::int64_t row = index % bands * block_rows_;
        const std::int64_t channel = index / bands * block_channels_;
        const Block block{row, std::min(block_rows_, rows_ - row), channel,
                          std::min(block_channels_, channels_ - channel),
                          own + (kPieceDepth * width_)};
        start_sums(block, in);
        multiply(block, in[Layer::kData].bits<float>().data() + (row * depth_), own);
        finish(block, in, out[0]);
      }
    };
    parallel_for(bands * ceil_divide(channels_, block_channels_),
                 block_rows_ * block_channels_ * depth_ / kProductsPerElement, work);
  }

 private:
  struct Block {
    std::int64_t first_row;
    std::int64_t rows;
    std::int64_t first_channel;
    std::int64_t channels;
    float* sums;  ///< The rows start `block_channels_` apart.
  };

  /// The expanded weights, then the sums.
  std::int64_t own_floats() const {
    return (kPieceDepth * width_) + (block_rows_ * block_channels_);
  }

  void start_sums(const Block& block, Inputs in) const {
    std::fill_n(block.sums, block_channels_, 0.0F);
    if (in.has(Layer::kBias)) {
      std::copy_n(&in[Layer::kBias].bits<float>()[block.first_channel], block.channels, block.sums);
    }
    for (std::int64_t row = 1; row < block.rows; ++row) {
      std::copy_n(block.sums, block_channels_, block.sums + (row * block_channels_));
    }
  }

  void multiply(const Block& block, const float* data, float* expanded) const {
    const bool is_direct = block.rows <= kMostDirectRows && !panels_.has_zero_points();
    const std::int64_t piece = is_direct ? depth_ : kPieceDepth;
    for (std::int64_t k = 0; k < depth_; k += piece) {
      for (std::int64_t channel = 0; channel < block.channels; channel += width_) {
        const CodePanel panel = panels_[(block.first_channel + channel) / width_];
        const RowProduct product{
            data + k,       depth_, block.rows, std::min(piece, depth_ - k), block.sums + channel,
            block_channels_};
        if (is_direct) {
          multiply_codes(product, panel);
        } else {
          expand_codes(panel, k, product.depth, expanded);
          multiply_expanded(product, expanded, width_);
        }
      }
    }
  }

  void finish(const Block& block, Inputs in, Tensor& output) const {
    const std::int64_t adjacent_rows = block_channels_ == channels_ ? block.rows : 1;
    for (std::int64_t row = 0; row < block.rows; row += adjacent_rows) {
      sweep_.run_range(block.sums + (row * block_channels_),
                       ((block.first_row + row) * channels_) + block.first_channel,
                       adjacent_rows * block.channels, in, output.mutable_data());
    }
  }

  CodePanels panels_;
  EpilogueSweep sweep_;
  std::string name_;
  std::int64_t rows_;
  std::int64_t depth_;
  std::int64_t channels_;
  std::int64_t width_;
  std::int64_t block_rows_ = 0;
  std::int64_t block_channels_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> prepare_matmul(const KernelRequest& request) {
  for (const std::size_t slot : {Layer::kWeights, Layer::kWeightScale, Layer::kWeightZeroPoint}) {
    if (request.in.has(slot) && request.in.constant(slot) == nullptr) return nullptr;
  }
  const auto& op = *request.op.as<FusedWeightsOnlyMatMul>();
  const std::int64_t rows = element_count(request.input_shape(Layer::kData)) / op.weights.depth;
  // An operand may broadcast the result to a larger output, which only the reference handles.
  if (rows * request.input_shape(Layer::kWeights)[0] != element_count(request.output_shape())) {
    return nullptr;
  }
  return std::make_unique<MatMulKernel>(op, rows, request);
}

}  // namespace ingot::weights_only
