// Adds, normalizes and finishes a few rows at a time, while they are in the first-level cache.
#include "ir/ops/fused/normalization.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/normalization/normalization.h"
#include "runtime/kernels/normalization/normalization_loops.h"

namespace ingot {
namespace {

using Slots = FusedLayerNormalization;

template <bool Centers>
class FusedKernel final : public Kernel {
 public:
  FusedKernel(const FusedNormalization<Centers>& op, const KernelRequest& request)
      : epsilon_(op.epsilon),
        width_(element_count(request.input_shape(Slots::kScale))),
        band_(RowNormalizer{width_}.band_rows() * width_),
        size_(element_count(request.output_shape())),
        data_(request.input_shape(Slots::kData), request.output_shape()),
        reuses_(op.epilogue.empty() && element_count(request.input_shape(Slots::kData)) == size_) {
    if (request.in.has(Slots::kResidual)) {
      residual_.emplace(request.input_shape(Slots::kResidual), request.output_shape());
    }
    if (!op.epilogue.empty()) sweep_.emplace(op.epilogue, request, Slots::kFirstOperand);
  }

  std::string name() const override {
    return Centers ? "vector:fused_layer_norm" : "vector:fused_rms_norm";
  }
  std::size_t scratch_bytes() const override { return 2 * band_ * thread_count() * sizeof(float); }
  std::optional<std::size_t> reusable_input() const override {
    return reuses_ ? std::optional(Slots::kData) : std::nullopt;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    parallel_for(ceil_divide(size_, band_), band_, [&](std::int64_t begin, std::int64_t end) {
      float* buffers = reinterpret_cast<float*>(scratch) + (2 * band_ * thread_index());
      for (std::int64_t band = begin; band < end; ++band) run_band(in, out, band * band_, buffers);
    });
  }

 private:
  void run_band(Inputs in, Outputs out, std::int64_t start, float* buffer) const {
    const std::int64_t count = std::min(band_, size_ - start);
    const float* x = data_.read(in[Slots::kData], std::nullopt, start, count, buffer);
    if (residual_) {
      const float* residual =
          residual_->read(in[Slots::kResidual], std::nullopt, start, count, buffer + band_);
      float* sum = out.has(1) ? &out[1].mutable_bits<float>()[start] : buffer;
      add_(side_by_side_, {{x, residual}, sum}, 0, count);
      x = sum;
    }
    const float* scale = in[Slots::kScale].bits<float>().data();
    const float* bias = in.has(Slots::kBias) ? in[Slots::kBias].bits<float>().data() : nullptr;
    float* y = sweep_ ? buffer : &out[0].mutable_bits<float>()[start];
    RowNormalizer{width_, Centers, epsilon_, scale, bias}(x, y, count / width_);
    if (sweep_) sweep_->run_range(y, start, count, in, out[0].mutable_data());
  }

  float epsilon_;
  std::int64_t width_;
  std::int64_t band_;
  std::int64_t size_;
  BroadcastReader data_;
  bool reuses_;
  std::optional<BroadcastReader> residual_;
  std::optional<EpilogueSweep> sweep_;
  elementwise::Loop add_ = elementwise::find_vector_loop(elementwise::Function::Add);
  BroadcastLoop side_by_side_{{band_}, {{band_}, {band_}}};
};

template <bool Centers>
std::unique_ptr<Kernel> prepare(const FusedNormalization<Centers>& op,
                                const KernelRequest& request) {
  Dims sum = request.in.dims(Slots::kData);
  if (request.in.has(Slots::kResidual)) sum = broadcast(sum, request.in.dims(Slots::kResidual));
  const Extents shape = request.output_shape();
  if (to_extents(sum) != shape || !scales_span_rows(request, shape, op.axis)) return nullptr;
  return std::make_unique<FusedKernel<Centers>>(op, request);
}

}  // namespace

std::unique_ptr<Kernel> prepare_fused_normalization(const KernelRequest& request) {
  if (const auto* op = request.op.as<FusedLayerNormalization>()) return prepare(*op, request);
  return prepare(*request.op.as<FusedRMSNormalization>(), request);
}

}  // namespace ingot
