#include "runtime/kernels/recurrent/gates.h"

#include "ir/ops/fused/part.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot {

Tensor with_filled_gates(const Tensor& rows, std::int64_t gates) {
  const std::int64_t hidden = rows.shape()[0] / gates;
  const std::int64_t width = whole_vectors(hidden);
  if (hidden == width) return rows;
  const Tensor filled = Tensor::zeros(rows.type(), {gates * width, rows.shape()[1]});
  for (std::int64_t gate = 0; gate < gates; ++gate) {
    filled.rows(gate * width, hidden).copy_from(rows.rows(gate * hidden, hidden));
  }
  return filled;
}

GateVectors::GateVectors(const KernelRequest& request, std::size_t slot, std::int64_t gates,
                         std::int64_t hidden)
    : hidden_(hidden),
      width_(whole_vectors(hidden)),
      values_(Tensor::zeros(ElementType::F32, {gates, width_})) {
  if (const Tensor* constant = request.in.constant(slot)) {
    read(*constant);
  } else if (request.in.has(slot)) {
    varying_slot_ = slot;
  }
}

void GateVectors::refresh(Inputs in) {
  if (varying_slot_) read(in[*varying_slot_]);
}

void GateVectors::read(const Tensor& source) {
  for (std::int64_t gate = 0; gate < values_.shape()[0]; ++gate) {
    std::copy_n(&source.values<float>()[gate * hidden_], hidden_,
                &values_.mutable_values<float>()[gate * width_]);
  }
}

GateWeights::GateWeights(const KernelRequest& request, const Source& source)
    : source_(source),
      run_{0, request.input_shape(source.slot)[2]},
      first_column_(source.gates.begin * whole_vectors(source.hidden)) {
  const Tensor* all = request.in.constant(source.slot);
  const Tensor* scales = request.in.constant(source.scale_slot);
  varies_ = all == nullptr;
  if (varies_) return;
  const std::string form =
      formatted("{} {} {} {} {} {}", all->shape(), source.direction, source.gates.begin,
                source.gates.end, source.hidden, identity_of(scales));
  weights_ = request.weights.get(*all, form, [&] { return pack(*all, scales); });
}

void GateWeights::refresh(Inputs in) {
  if (varies_) weights_ = std::make_shared<gemm::Weights>(pack(in[source_.slot], nullptr));
}

gemm::Weights GateWeights::pack(const Tensor& all, const Tensor* scales) const {
  // Integer weights pay only where they save trips beyond the first-level cache.
  constexpr std::int64_t kMostExpanded = 8192;
  const auto own_rows = [&](const Tensor& matrix) {
    const auto [first, last] = source_.gates;
    return with_filled_gates(matrix.rows(first * source_.hidden, (last - first) * source_.hidden),
                             last - first);
  };
  const std::int64_t rows = all.shape()[1];
  Tensor weights = own_rows(all.rows(source_.direction, 1).reshaped({rows, run_.words}));
  if (scales != nullptr) {
    const Tensor own_scales = own_rows(scales->reshaped({rows, 1}));
    if (rows * run_.words > kMostExpanded) {
      auto codes = gemm::Weights::of_codes(weights, bit_width(all.type()), run_.words, own_scales);
      if (codes) return std::move(*codes);
    }
    weights = evaluate_part(DequantizeLinear{.axis = 0},
                            {weights, own_scales.reshaped({own_scales.size()})});
  }
  return {gemm::Panels::from_columns(weights.data(), run_.words, weights.shape()[0])};
}

gemm::Product GateWeights::product(Strided<const float> rows, std::int64_t count, const float* bias,
                                   Strided<float> result) const {
  return {.rows = {reinterpret_cast<const std::byte*>(rows.data),
                   rows.stride * gemm::kWordBytes,
                   {&run_, 1}},
          .row_count = count,
          .weights = weights_.get(),
          .start = bias + first_column_,
          .sums = {result.data + first_column_, result.stride}};
}

}  // namespace ingot
