// Weights that ONNX Runtime's tools have quantized in blocks, as DequantizeLinear where that can
// express them.
#include "importer/onnx/translations/microsoft/spelling.h"
#include "ir/convert.h"
#include "ir/ops/fused/block_rounding.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/strided_copy.h"

namespace ingot::microsoft {
namespace {

constexpr std::int64_t kByteBits = 8;

std::int64_t take_bits(NodeImport& node) {
  const std::int64_t bits = node.attributes.take<std::int64_t>("bits").value_or(4);
  if (bits != 2 && bits != 4 && bits != kByteBits)
    unsupported("bits is {}, but must be 2, 4 or 8", bits);
  return bits;
}

std::int64_t take_size(NodeImport& node, std::string_view name) {
  std::int64_t size = 0;
  node.attributes.required(name, size);
  require(size > 0 && size <= INT32_MAX, "{} is {}, but must be a positive size", name, size);
  return size;
}

/// Unsigned codes, the first of a byte in its low bits, as signed ones about their middle. Each run
/// along the shape's last axis has the same number of bytes, of which some may be spare.
Tensor signed_codes(const Tensor& packed, std::int64_t bits, const Extents& shape) {
  const std::int64_t count = shape.back();
  const std::int64_t runs = element_count(std::span(shape).first(shape.size() - 1));
  require(packed.type() == ElementType::U8 && runs > 0 && packed.size() % runs == 0 &&
              packed.size() / runs * (kByteBits / bits) >= count,
          "{} cannot hold {} codes of {} bits", packed, shape, bits);
  Tensor codes =
      Tensor::uninitialized(bits == kByteBits ? ElementType::I8 : ElementType::I4, shape);
  auto next = codes.mutable_bits<std::int8_t>().begin();
  const int middle = 1 << (bits - 1);
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::uint8_t* bytes = &packed.values<std::uint8_t>()[run * (packed.size() / runs)];
    for (std::int64_t bit = 0; bit < count * bits; bit += bits) {
      const int code = (bytes[bit / kByteBits] >> (bit % kByteBits)) & ((2 * middle) - 1);
      *next++ = static_cast<std::int8_t>(code - middle);
    }
  }
  return codes;
}

Tensor with_shape(const Tensor& values, const Extents& shape, std::string_view name) {
  require(values.size() == element_count(shape), "{} is {}, but must have the shape {}", name,
          values, shape);
  return values.reshaped(shape);
}

/// Multiplies input 0 in f32, and gives its type.
Value* product_with(NodeImport& node, Value* weights, bool rounds_data = false) {
  Value* data = cast(node, node.input(0), ElementType::F32);
  if (rounds_data) data = node.add(BlockRounding{}, {data});
  return cast(node, add_named(node, "MatMul", {data, weights}), node.input(0)->type.element);
}

Values matmul_in_blocks(NodeImport& node) {
  enum Input : std::size_t { kData, kCodes, kScales, kZeroPoints, kGroups, kBias };
  const std::int64_t depth = take_size(node, "K");
  const std::int64_t columns = take_size(node, "N");
  const std::int64_t block = take_size(node, "block_size");
  const std::int64_t bits = take_bits(node);
  // This level permits data in int8. The others permit half floats, which would be no faster.
  constexpr std::int64_t kInt8Level = 4;
  const bool rounds_data = node.attributes.take<std::int64_t>("accuracy_level") == kInt8Level &&
                           BlockRounding::suits(depth, block);
  accept_only<std::int64_t>(node, "weight_prepacked", 0);
  const Extents by_block{columns, ceil_divide(depth, block)};
  const auto by_column = [&](const Tensor& rows) {
    return node.constant(ingot::transposed(rows, {1, 0}));
  };
  const auto reals = [&](Input slot, std::string_view name) {
    return by_column(
        with_shape(convert(known_values(node, slot), ElementType::F32), by_block, name));
  };
  Values parts{by_column(signed_codes(known_values(node, kCodes), bits, {columns, depth})),
               reals(kScales, "scales")};
  const Value* zero_points = node.optional_input(kZeroPoints);
  const bool are_packed = zero_points != nullptr && zero_points->type.element == ElementType::U8;
  if (are_packed)
    parts.push_back(by_column(signed_codes(known_values(node, kZeroPoints), bits, by_block)));
  Value* groups = node.optional_input(kGroups);
  if (groups == nullptr && (zero_points == nullptr || are_packed)) {
    Value* weights = node.add(DequantizeLinear{.axis = 0, .block_size = block}, parts);
    return {plus(node, product_with(node, weights, rounds_data), node.optional_input(kBias))};
  }
  // Zero points between the codes, or blocks that are scattered, leave the weights in f32.
  Value* rows = count_to(node, node.constant(Tensor::scalar(depth)));
  groups = groups != nullptr ? add_named(node, "Gather", {groups, rows})
                             : add_named(node, "Div", {rows, node.constant(Tensor::scalar(block))});
  const auto spread = [&](Value* values) {
    return add_named(node, "Gather", {cast(node, values, ElementType::F32), groups});
  };
  Value* steps = cast(node, parts[0], ElementType::F32);
  if (zero_points != nullptr) {
    if (!are_packed) steps = plus(node, steps, number_like(node, 1 << (bits - 1), steps));
    steps = add_named(node, "Sub",
                      {steps, spread(are_packed ? parts[2] : reals(kZeroPoints, "zero_points"))});
  }
  return {plus(node, product_with(node, add_named(node, "Mul", {steps, spread(parts[1])})),
               node.optional_input(kBias))};
}

/// The codes of bitsandbytes stand for unevenly spaced numbers, so the weights become f32.
Values matmul_bnb4(NodeImport& node) {
  using Levels = std::array<float, 16>;
  constexpr Levels kFp4{0,    1.0F / 192,  2.0F / 3,  1,  1.0F / 3,  0.5F,  1.0F / 6,  0.25F,
                        -0.F, -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F};
  constexpr Levels kNf4{-1,           -0.6961928F,  -0.52507305F, -0.39491749F,
                        -0.28444138F, -0.18477343F, -0.09105004F, 0,
                        0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F,
                        0.44070983F,  0.562617F,    0.72295684F,  1};
  const Extents shape{take_size(node, "N"), take_size(node, "K")};
  const std::int64_t block = take_size(node, "block_size");
  std::int64_t kind = 0;
  node.attributes.required("quant_type", kind);
  require(kind == 0 || kind == 1, "quant_type is {}, but must be 0 for FP4 or 1 for NF4", kind);
  node.attributes.take<bool>("training_mode");
  const std::int64_t count = element_count(shape);
  const Tensor codes = with_shape(known_values(node, 1), {ceil_divide(count, 2)}, "B");
  require(codes.type() == ElementType::U8, "B must be u8, but is {}", codes);
  const std::vector<float> scales =
      to_vector<float>(with_shape(known_values(node, 2), {ceil_divide(count, block)}, "absmax"));
  Tensor weights = Tensor::uninitialized(ElementType::F32, shape);
  const std::span bytes = codes.values<std::uint8_t>();
  const std::span values = weights.mutable_values<float>();
  for (std::int64_t i = 0; i < count; ++i) {
    const unsigned code = i % 2 == 0 ? bytes[i / 2] >> 4U : bytes[i / 2] & 0xFU;
    values[i] = (kind == 0 ? kFp4 : kNf4)[code] * scales[i / block];
  }
  const bool lists_columns = node.attributes.take<bool>("transB").value_or(true);
  return {product_with(
      node, node.constant(lists_columns ? ingot::transposed(weights, {1, 0}) : weights))};
}

/// An index outside the table is an error here, where ONNX Runtime gives zeros.
Values gather_in_blocks(NodeImport& node) {
  constexpr std::int64_t kUsualBlock = 128;
  const std::int64_t bits = take_bits(node);
  const DequantizeLinear op{
      .axis = node.attributes.take<std::int64_t>("quantize_axis").value_or(1),
      .block_size = node.attributes.take<std::int64_t>("block_size").value_or(kUsualBlock)};
  Values parts{node.input(0), cast(node, node.input(2), ElementType::F32)};
  if (node.optional_input(3) != nullptr) parts.push_back(node.input(3));
  if (parts[0]->type.element == ElementType::U8) {
    Extents shape = known_values(node, 0).shape();
    const Extents by_block = known_values(node, 2).shape();
    require(!shape.empty() && !by_block.empty(), "the table and its scales need an axis");
    shape.back() *= kByteBits / bits;
    parts[0] = node.constant(signed_codes(known_values(node, 0), bits, shape));
    if (parts.size() > 2)
      parts[2] = node.constant(signed_codes(known_values(node, 3), bits, by_block));
  }
  const Attributes axis{{"axis", node.attributes.take<std::int64_t>("gather_axis").value_or(0)}};
  return {cast(node, add_named(node, "Gather", {node.add(op, parts), node.input(1)}, axis),
               node.input(2)->type.element)};
}

}  // namespace

Translations block_operators() {
  return {{"com.microsoft.GatherBlockQuantized", 1, 1, gather_in_blocks},
          {"com.microsoft.MatMulBnb4", 1, 1, matmul_bnb4},
          {"com.microsoft.MatMulNBits", 1, 1, matmul_in_blocks}};
}

}  // namespace ingot::microsoft
