// A sweep whose first steps treat each column alike, as a BatchNormalization or a
// squeeze-and-excite gate does on a channels-last picture. It goes through registers as a layer's
// sums do.
#include <utility>

#include "ir/ops/fused/elementwise.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/product/finish.h"
#include "runtime/product/panels.h"

namespace ingot {
namespace {

/// The inputs that make x into (x + offset) * factor + shift.
struct AffineSlots {
  std::optional<std::size_t> offset;
  std::optional<std::size_t> factor;
  std::optional<std::size_t> shift;
  std::size_t count = 0;
  /// One of them differs along the first axis.
  bool vary_by_image = false;
};

AffineSlots find_affine_slots(const FusedElementwise& op, const KernelRequest& request) {
  const Extents shape = request.output_shape();
  AffineSlots slots;
  const auto is_by_column = [&](std::size_t index, EpilogueStep::Kind kind) {
    const std::vector<EpilogueStep>& steps = op.epilogue.steps;
    if (index >= steps.size() || steps[index].kind != kind || steps[index].operand) return false;
    const Extents own = request.input_shape(FusedElementwise::kFirstOperand + index);
    const std::int64_t images = own.size() == shape.size() && own.size() > 2 ? own[0] : 1;
    return !own.empty() && own.back() == shape.back() && element_count(own) == images * own.back();
  };
  const auto take = [&](EpilogueStep::Kind kind) -> std::optional<std::size_t> {
    if (!is_by_column(slots.count, kind)) return std::nullopt;
    const std::size_t slot = FusedElementwise::kFirstOperand + slots.count++;
    if (element_count(request.input_shape(slot)) > shape.back()) slots.vary_by_image = true;
    return slot;
  };
  if (!op.input && is_by_column(0, EpilogueStep::Kind::Add) &&
      is_by_column(1, EpilogueStep::Kind::Multiply))
    slots.offset = take(EpilogueStep::Kind::Add);
  slots.factor = take(EpilogueStep::Kind::Multiply);
  slots.shift = take(EpilogueStep::Kind::Add);
  return slots;
}

class RowSweepKernel final : public Kernel {
 public:
  RowSweepKernel(const FusedElementwise& op, const Extents& shape, const AffineSlots& slots,
                 gemm::Finish finish)
      : input_(op.input),
        slots_(slots),
        finish_(std::move(finish)),
        columns_(shape.back()),
        pitch_(columns_),
        rows_(element_count(shape) / columns_),
        image_rows_(slots.vary_by_image ? rows_ / shape[0] : rows_) {}

  std::string name() const override { return "vector:row_sweep"; }
  std::size_t scratch_bytes() const override { return thread_count() * own_bytes(); }
  std::optional<std::size_t> reusable_input() const override {
    return pitch_ == columns_ ? std::optional<std::size_t>(0) : std::nullopt;
  }
  bool spread_rows(std::int64_t pitch) override {
    pitch_ = pitch;
    return true;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    finish_.bind(in);
    const gemm::Place start{out[0].mutable_data(), pitch_ * finish_.element_bytes()};
    const std::int64_t row_bytes = columns_ * byte_width(in[0].type());
    parallel_for(rows_, columns_, [&](std::int64_t row, std::int64_t end) {
      auto* const memory = reinterpret_cast<float*>(scratch + (thread_index() * own_bytes()));
      for (std::int64_t count = 0; row < end; row += count) {
        count = std::min(end - row, image_rows_ - (row % image_rows_));
        finish_.apply(rows_for(in, row / image_rows_, in[0].data() + (row * row_bytes), memory),
                      count, finish_.moved(start, row, 0));
      }
    });
  }

 private:
  std::int64_t own_bytes() const {
    return aligned_size(3 * whole_vectors(columns_) * gemm::kWordBytes);
  }

  gemm::AffineRows rows_for(Inputs in, std::int64_t image, const std::byte* data,
                            float* memory) const {
    const std::int64_t width = whole_vectors(columns_);
    const auto fill = [&](std::optional<std::size_t> slot, float absent, float gain = 1) {
      std::fill_n(memory, width, absent * gain);
      if (slot) {
        const std::span all = in[*slot].bits<float>();
        std::ranges::transform(all.subspan(image * columns_ % all.size(), columns_), memory,
                               [gain](float value) { return value * gain; });
      }
      return std::exchange(memory, memory + width);
    };
    // Adding -0 changes nothing.
    const float* offsets =
        fill(slots_.offset, input_ ? -static_cast<float>(input_->zero_point) : -0.0F);
    const float* factors = fill(slots_.factor, 1, input_ ? input_->scale : 1);
    return {data, columns_, input_.has_value(), offsets, {factors, fill(slots_.shift, -0.0F)}};
  }

  std::optional<Quantization> input_;
  AffineSlots slots_;
  gemm::Finish finish_;
  std::int64_t columns_;
  std::int64_t pitch_;
  std::int64_t rows_;
  std::int64_t image_rows_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_row_sweep(const KernelRequest& request) {
  constexpr std::int64_t kLeastSide = 16;
  const FusedElementwise& op = *request.op.as<FusedElementwise>();
  const Extents shape = request.output_shape();
  if (shape != request.input_shape(0) || shape.size() < 2 || shape.back() < kLeastSide ||
      element_count(shape) < kLeastSide * shape.back()) {
    return nullptr;
  }
  const AffineSlots slots = find_affine_slots(op, request);
  if (slots.count == 0) return nullptr;
  Epilogue rest = op.epilogue;
  rest.steps.erase(rest.steps.begin(), rest.steps.begin() + static_cast<int>(slots.count));
  std::optional<gemm::Finish> finish =
      gemm::Finish::of(rest, request.in, FusedElementwise::kFirstOperand + slots.count, shape);
  return finish ? std::make_unique<RowSweepKernel>(op, shape, slots, std::move(*finish)) : nullptr;
}

}  // namespace ingot
