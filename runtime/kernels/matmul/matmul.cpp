#include "runtime/kernels/matmul/matmul.h"

#include "runtime/kernels/gemm/product.h"
#include "runtime/kernels/integer/layer_output.h"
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
  std::byte* scratch;
};

/// What both kernels have: the weights, where the sums start, and the sharing among threads.
class PackedKernel : public Kernel {
 public:
  PackedKernel(const Layer& op, const KernelRequest& request)
      : is_int8_(op.input.has_value()),
        channels_(request.output_shape().back()),
        rows_(element_count(request.output_shape()) / channels_),
        weights_(packed_weights(op, request)),
        start_(gemm::padded_columns(is_int8_ ? nullptr : request.in.constant(Layer::kBias),
                                    channels_)) {
    std::ranges::transform(weights_->sums, start_.mutable_bits<std::int32_t>().begin(),
                           [&](std::int32_t sum) { return -op.input->zero_point * sum; });
  }

  std::string name() const override { return is_int8_ ? "vector:matmul_vnni" : "vector:matmul"; }
  std::size_t scratch_bytes() const override { return thread_count() * gemm::kProductScratchBytes; }

 protected:
  std::int64_t channels() const { return channels_; }
  const gemm::Panels& panels() const { return weights_->panels; }
  std::int64_t row_bytes() const { return panels().depth() * kWordBytes; }
  const float* start() const { return start_.bits<float>().data(); }

  /// Threads that share out the rows keep their data in their own caches from layer to layer. But
  /// each then reads all weights, which takes too long for few rows.
  template <class Work>
  void for_each_share(std::byte* scratch, const Work& work) const {
    constexpr std::int64_t kLeastOwnRows = 48;
    const std::int64_t count = panels().count();
    const std::int64_t row_cost = panels().depth() * gemm::vectors_for(channels_);
    const auto own = [=] { return scratch + (thread_index() * gemm::kProductScratchBytes); };
    if (rows_ >= kLeastOwnRows * thread_count() || (count < thread_count() && rows_ > count)) {
      parallel_for(rows_, row_cost, [&](std::int64_t begin, std::int64_t end) {
        work(Share{begin, end - begin, 0, count, own()});
      });
    } else {
      parallel_for(count, rows_ * row_cost / count, [&](std::int64_t begin, std::int64_t end) {
        work(Share{0, rows_, begin, end, own()});
      });
    }
  }

 private:
  bool is_int8_;
  std::int64_t channels_;
  std::int64_t rows_;
  std::shared_ptr<const Weights> weights_;
  Tensor start_;
};

/// Applies the epilogue to each tile as it leaves the registers.
class FinishingKernel final : public PackedKernel {
 public:
  FinishingKernel(const Layer& op, const KernelRequest& request, gemm::Finish finish)
      : PackedKernel(op, request), finish_(std::move(finish)) {
    gemm::append_run(runs_, 0, panels().depth());
    if (!op.input) return;
    shifts_ = gemm::padded_columns(request.in.constant(Layer::kBias), channels());
    scales_ = gemm::padded_columns(request.in.constant(Layer::kWeightScale), channels());
    for (float& scale : scales_.mutable_values<float>()) scale *= op.input->scale;
  }

  std::optional<std::size_t> reusable_input() const override { return finish_.reusable_input(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    finish_.bind(in);
    const gemm::Place whole{out[0].mutable_data(), channels() * finish_.element_bytes()};
    for_each_share(scratch, [&](const Share& share) {
      const std::byte* data = in[Layer::kData].data() + (share.first_row * row_bytes());
      gemm::multiply({.rows = {data, row_bytes(), runs_},
                      .row_count = share.row_count,
                      .weights = &panels(),
                      .start = start(),
                      .scales = scales_.bits<float>().data(),
                      .shifts = shifts_.bits<float>().data(),
                      .finish = &finish_,
                      .place = finish_.moved(whole, share.first_row, 0)},
                     share.first_panel, share.last_panel, share.scratch);
    });
  }

 private:
  gemm::Finish finish_;
  std::vector<gemm::Run> runs_;
  Tensor scales_;
  Tensor shifts_;
};

/// For the int8 epilogues that a Finish lacks, above all a scale for each row. It finishes the sums
/// of a band of rows and one panel at a time.
class BandKernel final : public PackedKernel {
 public:
  BandKernel(const Layer& op, const KernelRequest& request)
      : PackedKernel(op, request), output_(op.input->scale, op.epilogue, request, channels()) {}

  std::optional<std::size_t> reusable_input() const override { return output_.reusable_input(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const integer::SumSink sink = output_.sink(in, out[0].mutable_data());
    // A block's data stays in the cache while all panels pass, and must repay reading them.
    constexpr std::int64_t kLeastBands = 8;
    const std::int64_t most_bands =
        std::max(gemm::machine().cache_bytes / 3 / (kBandRows * row_bytes()), kLeastBands);
    for_each_share(scratch, [&](const Share& share) {
      const std::int64_t bands = ceil_divide(share.row_count, kBandRows);
      const std::int64_t rows = ceil_divide(bands, ceil_divide(bands, most_bands)) * kBandRows;
      for (std::int64_t done = 0; done < share.row_count; done += rows) {
        Share block = share;
        block.first_row += done;
        block.row_count = std::min(rows, share.row_count - done);
        for (std::int64_t index = block.first_panel; index < block.last_panel; ++index) {
          multiply(in[Layer::kData], block, index, sink, out[0]);
        }
      }
    });
  }

 private:
  /// Two tiles: few enough for their part of the output to be fetched while they are computed.
  static constexpr std::int64_t kBandRows = 12;

  void fetch_target(const Tensor& target, const gemm::Pass& pass) const {
    const auto width = static_cast<std::int64_t>(byte_width(target.type()));
    for (std::int64_t row = pass.first_row; row < pass.first_row + pass.row_count; ++row) {
      const std::byte* first = target.data() + (((row * channels()) + pass.panel.column) * width);
      for (std::int64_t at = 0; at < pass.panel.columns * width; at += kTensorAlignment) {
        __builtin_prefetch(first + at, 0, 2);
      }
    }
  }

  void multiply(const Tensor& data, const Share& block, std::int64_t index,
                const integer::SumSink& sink, const Tensor& target) const {
    const gemm::Run whole_row{0, panels().depth()};
    const gemm::Panels::Panel& panel = panels()[index];
    gemm::Pass pass{.rows = {data.data(), row_bytes(), {&whole_row, 1}},
                    .weights = panels().data(index),
                    .panel = panel,
                    .is_int8 = true,
                    .start = start() + panel.column,
                    .sums = reinterpret_cast<float*>(block.scratch)};
    const integer::Rows<std::int32_t> sums{reinterpret_cast<std::int32_t*>(block.scratch),
                                           panel.vectors * gemm::machine().lanes};
    std::span<const float> upcoming{panels().data(index + 1),
                                    panels().data(std::min(index + 2, block.last_panel))};
    // The last band takes the rest of the rows along.
    const std::int64_t bands = std::max<std::int64_t>(block.row_count / kBandRows, 1);
    const std::size_t portion = ceil_divide(std::ssize(upcoming), bands);
    for (std::int64_t band = 0; band < bands; ++band) {
      pass.first_row = block.first_row + (band * kBandRows);
      pass.row_count = band + 1 < bands ? kBandRows : block.row_count - (band * kBandRows);
      pass.upcoming = upcoming.first(std::min(portion, upcoming.size()));
      upcoming = upcoming.subspan(pass.upcoming.size());
      fetch_target(target, pass);
      gemm::run_pass(pass);
      sink({pass.first_row, pass.row_count, panel.column, panel.columns, sums});
    }
  }

  integer::LayerOutput output_;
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

  const std::optional<gemm::Finish> finish =
      gemm::Finish::of(op.epilogue, request, Layer::kFirstOperand);
  if (!op.input) return finish ? std::make_unique<FinishingKernel>(op, request, *finish) : nullptr;
  if (!gemm::machine().has_vnni || depth % kWordBytes != 0 || depth > kDeepestInt8 ||
      in.has(Layer::kWeightZeroPoint)) {
    return nullptr;
  }
  if (finish) return std::make_unique<FinishingKernel>(op, request, *finish);
  return std::make_unique<BandKernel>(op, request);
}

}  // namespace ingot::matmul
