#include "ir/dispatch.h"
#include "ir/ops/fused/weights_only.h"
#include "ir/ops/indexing/indices.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/movement/movement.h"
#include "runtime/kernels/quantization/scaling_loops.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

void unpack_nibbles(const std::int8_t* __restrict bytes, std::int64_t count,
                    std::int8_t* __restrict codes) {
  const auto extend = [](unsigned nibble) { return static_cast<std::int8_t>((nibble ^ 8U) - 8U); };
  for (std::int64_t i = 0; i < count; ++i) {
    const auto byte = static_cast<std::uint8_t>(bytes[i]);
    codes[2 * i] = extend(byte & 0xFU);
    codes[(2 * i) + 1] = extend(byte >> 4U);
  }
}

/// Reads the table where it lies, so only the pages of the rows that are asked for are touched.
class EmbeddingKernel final : public Kernel {
 public:
  EmbeddingKernel(const QuantizedRows& form, std::int64_t count)
      : form_(form), row_bytes_(form.row_bytes()), blocks_(form.blocks()), rows_(count) {}

  std::string name() const override { return "vector:embedding"; }
  std::size_t scratch_bytes() const override { return thread_count() * 2 * row_bytes_; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const Tensor& indices = in[Layer::kData];
    const std::int64_t table_rows = in[Layer::kWeights].shape()[0];
    dispatch<std::int64_t, std::int32_t>(indices.type(), [&]<class T>() {
      std::ranges::transform(indices.bits<T>(), rows_.begin(), [&](std::int64_t index) {
        return normalize_index(index, table_rows);
      });
    });
    float* target = out[0].mutable_values<float>().data();
    parallel_for(indices.size(), form_.depth, [&](std::int64_t begin, std::int64_t end) {
      std::byte* own = scratch + (thread_index() * 2 * row_bytes_);
      for (std::int64_t i = begin; i < end; ++i)
        read_row(in, rows_[i], own, target + (i * form_.depth));
    });
  }

 private:
  void read_row(Inputs in, std::int64_t row, std::byte* unpacked, float* target) const {
    if (form_.bits == 16) return form_.dequantize(in, row, std::span(target, form_.depth));
    static constexpr std::byte kZero{};
    Codes codes{in[Layer::kWeights].data() + (row * row_bytes_), true};
    if (form_.bits == 4) {
      unpack_nibbles(reinterpret_cast<const std::int8_t*>(codes.bytes), row_bytes_,
                     reinterpret_cast<std::int8_t*>(unpacked));
      codes.bytes = unpacked;
    }
    const float* scales = in[Layer::kWeightScale].bits<float>().data();
    const std::byte* zero_points =
        in.has(Layer::kWeightZeroPoint) ? in[Layer::kWeightZeroPoint].data() : nullptr;
    const std::int64_t length = form_.block_length();
    for (std::int64_t k = 0, block = row * blocks_; k < form_.depth; k += length, ++block) {
      const Codes zero_point{zero_points != nullptr ? zero_points + block : &kZero, true};
      dequantize_run(codes + k, std::min(length, form_.depth - k),
                     {scales + block, zero_point, false}, target + k);
    }
  }

  QuantizedRows form_;
  std::int64_t row_bytes_;
  std::int64_t blocks_;
  Extents rows_;  ///< Those of the current run.
};

}  // namespace

std::unique_ptr<Kernel> prepare_embedding(const KernelRequest& request) {
  return std::make_unique<EmbeddingKernel>(request.op.as<FusedEmbedding>()->weights,
                                           element_count(request.input_shape(Layer::kData)));
}

}  // namespace ingot
