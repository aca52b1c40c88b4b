#include "ir/ops/fused/products.h"
#include "ir/ops/linear/matmul.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/matmul/matmul.h"
#include "runtime/product/driver.h"

namespace ingot::matmul {
namespace {

/// Products of [rows, depth] by [depth, columns].
struct Batch {
  Batch(Extents left, Extents right) {
    if (left.size() == 1) left.insert(left.begin(), 1);
    if (right.size() == 1) right.push_back(1);
    result = *to_extents(matmul_shape(to_dims(left), to_dims(right)));
    rows = left[left.size() - 2];
    depth = left.back();
    columns = right.back();
    // With one right side, the matrices on the left are one tall matrix.
    if (element_count(right) == depth * columns) {
      rows = element_count(left) / depth;
      return;
    }
    for (Extents* side : {&left, &right}) side->resize(side->size() - 2);
    shape = Extents(result.begin(), result.end() - 2);
    left_strides = broadcast_strides(left, shape);
    right_strides = broadcast_strides(right, shape);
  }

  /// Which of a side's matrices this product takes.
  std::int64_t matrix_of(const Extents& strides, std::int64_t product) const {
    std::int64_t matrix = 0;
    for (std::size_t axis = shape.size(); axis-- > 0; product /= shape[axis])
      matrix += product % shape[axis] * strides[axis];
    return matrix;
  }

  Extents result;
  Extents shape;
  Extents left_strides;
  Extents right_strides;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

class BatchedKernel final : public Kernel {
 public:
  BatchedKernel(Batch batch, gemm::Finish finish)
      : batch_(std::move(batch)),
        finish_(std::move(finish)),
        packed_bytes_(gemm::Panels::bytes_for(batch_.depth, batch_.columns)),
        own_bytes_(packed_bytes_ + gemm::product_scratch_bytes({packing_in(nullptr)})) {}

  std::string name() const override { return "vector:batched_matmul"; }
  std::size_t scratch_bytes() const override { return thread_count() * own_bytes_; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    finish_.bind(in);
    const std::int64_t products = element_count(batch_.shape);
    const std::int64_t panels = packing_in(nullptr).count();
    // Too few products for the threads are cut by panels, or else by rows.
    const std::int64_t pieces = ceil_divide(thread_count(), products);
    const std::int64_t cost = batch_.rows * batch_.depth * vectors_for(batch_.columns) / pieces;
    parallel_for(products * pieces, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t item = begin; item < end; ++item) {
        const bool by_panels = panels >= pieces;
        const IndexRange part =
            IndexRange::part(by_panels ? panels : batch_.rows, pieces, item % pieces);
        multiply(in, out[0], item / pieces, by_panels ? IndexRange{0, batch_.rows} : part,
                 by_panels ? part : IndexRange{0, panels}, scratch + (thread_index() * own_bytes_));
      }
    });
  }

 private:
  gemm::Panels packing_in(std::byte* memory) const {
    return {batch_.depth, batch_.columns, memory};
  }

  void multiply(Inputs in, Tensor& result, std::int64_t index, IndexRange rows, IndexRange panels,
                std::byte* scratch) const {
    const std::int64_t row_bytes = batch_.depth * gemm::kWordBytes;
    const float* right =
        in[1].bits<float>().data() +
        (batch_.matrix_of(batch_.right_strides, index) * batch_.depth * batch_.columns);
    gemm::Weights weights{packing_in(scratch)};
    const gemm::Run run{0, batch_.depth};
    const gemm::Product product{
        .rows = {in[0].data() +
                     (batch_.matrix_of(batch_.left_strides, index) * batch_.rows * row_bytes),
                 row_bytes,
                 {&run, 1}},
        .row_count = batch_.rows,
        .weights = &weights,
        .finish = &finish_,
        .place = finish_.moved({result.mutable_data(), batch_.columns * finish_.element_bytes()},
                               index * batch_.rows, 0)};
    for (std::int64_t panel = panels.begin; panel < panels.end; ++panel)
      weights.panels.fill_from_rows(panel, {right, batch_.columns});
    gemm::multiply(product.of_rows(rows), panels, scratch + packed_bytes_);
  }

  Batch batch_;
  gemm::Finish finish_;
  std::int64_t packed_bytes_;
  std::int64_t own_bytes_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_batched(const KernelRequest& request) {
  Batch batch(request.input_shape(0), request.input_shape(1));
  if (element_count(batch.result) != element_count(request.output_shape())) return nullptr;
  const auto* fused = request.op.as<FusedBatchMatMul>();
  std::optional<gemm::Finish> finish =
      gemm::Finish::of(fused != nullptr ? fused->epilogue : Epilogue(), request.in,
                       FusedBatchMatMul::kFirstOperand, batch.result);
  return finish ? std::make_unique<BatchedKernel>(std::move(batch), std::move(*finish)) : nullptr;
}

}  // namespace ingot::matmul
