#include "ir/ops/fused/weights_only.h"

#include <numeric>

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/indexing/indices.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

/// The input's number of rows, which must agree with `rows`.
Dim unify_rows(const Operands& in, std::size_t slot, const Dim& rows, std::int64_t columns) {
  in.require_rank(slot, 2);
  if (!in.has(slot) || !in.ranked(slot)) return rows;
  require(!differ(in.dims(slot)[1], columns), "input {} is {}, but needs {}", slot, in.type(slot),
          counted(columns, "column"));
  return unify(rows, in.dims(slot)[0], "the rows of the codes, scales and zero points");
}

int signed_nibble(std::uint8_t byte, bool high) {
  const auto nibble = static_cast<int>(high ? byte >> 4U : byte & 0xFU);
  return nibble < 8 ? nibble : nibble - 16;
}

}  // namespace

Dim QuantizedRows::check(const Operands& in) const {
  require(bits == 16 || bits == 8 || bits == 4,
          "weight_bits is {}, but must be 8 or 4, or in a table 16", bits);
  require(bits < 16 || (block_size == 0 && !in.has(Layer::kWeightZeroPoint)),
          "weights of 16 bits have neither blocks nor zero points");
  require(depth > 0, "depth is {}, but must be positive", depth);
  require(block_size >= 0 && block_size < depth && block_size % kBlockMultiple == 0,
          "block_size is {}, but must be a multiple of {} below the depth of {}", block_size,
          kBlockMultiple, depth);
  require(in.has(Layer::kWeightScale), "the weights have no scale");
  const ElementType whole = bits == 8 ? ElementType::I8 : ElementType::I16;
  in.require_element(Layer::kWeights, {bits == 4 ? ElementType::U8 : whole});
  in.require_element(Layer::kWeightScale, {ElementType::F32});
  in.require_element(Layer::kWeightZeroPoint, {ElementType::I8});
  Dim rows = unify_rows(in, Layer::kWeights, Dim(), bits == 4 ? row_bytes() : depth);
  rows = unify_rows(in, Layer::kWeightScale, rows, blocks());
  return unify_rows(in, Layer::kWeightZeroPoint, rows, blocks());
}

void QuantizedRows::dequantize(Inputs in, std::int64_t row, std::span<float> weights) const {
  const auto scales = in[Layer::kWeightScale].values<float>();
  if (bits == 16) {
    std::ranges::transform(
        in[Layer::kWeights].values<std::int16_t>().subspan(row * depth, depth), weights.begin(),
        [scale = scales[row]](std::int16_t code) { return static_cast<float>(code) * scale; });
    return;
  }
  const auto bytes = in[Layer::kWeights].bits<std::uint8_t>().subspan(row * row_bytes());
  const std::int64_t length = block_length();
  for (std::int64_t first = 0, block = row * blocks(); first < depth; first += length, ++block) {
    const int zero_point = in.has(Layer::kWeightZeroPoint)
                               ? in[Layer::kWeightZeroPoint].values<std::int8_t>()[block]
                               : 0;
    for (std::int64_t k = first; k < std::min(first + length, depth); ++k) {
      const int code =
          bits == 8 ? static_cast<std::int8_t>(bytes[k]) : signed_nibble(bytes[k / 2], k % 2 == 1);
      weights[k] = static_cast<float>(code - zero_point) * scales[block];
    }
  }
}

Types FusedWeightsOnlyMatMul::infer(const Operands& in) const {
  require(weights.bits != 16, "weight_bits is 16, but must be 8 or 4");
  const Dim channels = weights.check(in);
  require(!rounds_data || BlockRounding::suits(weights.depth, weights.block_length()),
          "rounded data needs a depth and blocks that are multiples of {}", BlockRounding::kBlock);
  in.require_element(Layer::kBias, {ElementType::F32});
  in.require_rank(Layer::kBias, 1);
  if (in.has(Layer::kBias) && in.ranked(Layer::kBias)) {
    unify(in.dims(Layer::kBias)[0], channels, "the bias and the weights' channels");
  }
  std::optional<Dims> shape = in.type(Layer::kData).shape;
  if (shape) {
    require(!shape->empty(), "the data cannot be a scalar");
    unify(shape->back(), weights.depth, "the inner sizes");
    shape->back() = channels;
  }
  return {epilogue.infer(shape, in, kFirstOperand)};
}

void FusedWeightsOnlyMatMul::evaluate(Inputs in, Outputs out) const {
  std::vector<float> data = to_vector<float>(in[Layer::kData]);
  if (rounds_data) BlockRounding::round(data, data);
  const std::int64_t channels = in[Layer::kWeights].shape()[0];
  Extents shape = in[Layer::kData].shape();
  shape.at(shape.size() - 1) = channels;
  Tensor sums = Tensor::uninitialized(ElementType::F64, shape);
  std::vector<float> row(sums.size() > 0 ? weights.depth : 0);
  for (std::int64_t channel = 0; channel < channels && !row.empty(); ++channel) {
    StopScope::check();
    weights.dequantize(in, channel, row);
    const double bias = in.has(Layer::kBias) ? in[Layer::kBias].values<float>()[channel] : 0;
    for (std::int64_t i = 0; i < sums.size() / channels; ++i) {
      sums.mutable_values<double>()[(i * channels) + channel] =
          std::inner_product(row.begin(), row.end(), data.begin() + (i * weights.depth), bias,
                             std::plus(), std::multiplies<double>());
    }
  }
  epilogue.evaluate(sums, in, kFirstOperand, out[0]);
}

Dim FusedWeightsOnlyMatMul::multiply_adds(const Operands& in) {
  if (!in.ranked(Layer::kData) || !in.ranked(Layer::kWeights)) return {};
  return product(in.dims(Layer::kData)) * in.dims(Layer::kWeights)[0];
}

Types FusedEmbedding::infer(const Operands& in) const {
  weights.check(in);
  require(!in.has(Layer::kBias), "it takes no bias");
  std::optional<Dims> shape = in.type(Layer::kData).shape;
  if (shape) shape->emplace_back(weights.depth);
  return {{ElementType::F32, shape}};
}

void FusedEmbedding::evaluate(Inputs in, Outputs out) const {
  std::span<float> rest = out[0].mutable_values<float>();
  for (const std::int64_t index : to_vector<std::int64_t>(in[Layer::kData])) {
    weights.dequantize(in, normalize_index(index, in[Layer::kWeights].shape()[0]), rest);
    rest = rest.subspan(weights.depth);
  }
}

}  // namespace ingot
