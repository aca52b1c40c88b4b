#include "ir/ops/fused/padding.h"

#include "ir/convert.h"

namespace ingot {
namespace {

/// An operand at the rank of what it broadcasts to, in f32.
Tensor at_full_rank(const Tensor& operand, std::size_t rank) {
  Extents shape = operand.shape();
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return convert(operand, ElementType::F32).reshaped(shape);
}

/// The operand's elements for one item of the batch. Nothing unless the sizes fit, which the node
/// that takes the operand then reports.
std::span<const float> part_for(const Tensor& operand, std::int64_t item, std::int64_t items) {
  const std::int64_t own = operand.shape()[0];
  if (own != 1 && own != items) return {};
  return operand.values<float>().subspan(item % own * (operand.size() / own), operand.size() / own);
}

void keep_seen(std::span<const float> mask, std::int64_t keys, std::span<bool> padding) {
  if (mask.empty() || keys != std::ssize(padding)) std::ranges::fill(padding, false);
  const auto shows = [](float bias) { return bias >= FusedPadding::kShows; };
  for (; !mask.empty() && std::ranges::count(padding, true) > 0; mask = mask.subspan(keys)) {
    const bool sees_any = std::ranges::any_of(mask.first(keys), shows);
    for (std::int64_t key = 0; key < keys; ++key)
      padding[key] = padding[key] && sees_any && mask[key] <= FusedPadding::kHides;
  }
}

void keep_weighed(std::span<const float> factors, std::int64_t tokens, std::span<bool> padding) {
  if (factors.empty() || tokens != std::ssize(padding)) std::ranges::fill(padding, false);
  for (std::size_t i = 0; tokens == std::ssize(padding) && i < factors.size(); ++i) {
    if (factors[i] != 0) padding[i * tokens / factors.size()] = false;
  }
}

}  // namespace

Types FusedPadding::infer(const Operands& in) const {
  require(in.rank(0) >= 2, "the tokens need a batch and a sequence");
  require(masks > 0 && masks < static_cast<std::int64_t>(in.size()), "it cannot have {} masks",
          masks);
  for (std::size_t slot = 1; slot < in.size(); ++slot) {
    require(in.has(slot) && in.rank(slot) <= (static_cast<std::int64_t>(slot) <= masks ? 4 : 3),
            "input {} is missing or has too many axes", slot);
  }
  return {{ElementType::Bool, Dims{in.dims(0)[0], in.dims(0)[1], 1}}};
}

void FusedPadding::evaluate(Inputs in, Outputs out) const {
  const std::int64_t items = out[0].shape()[0];
  const std::int64_t tokens = out[0].shape()[1];
  const std::span all = out[0].mutable_values<bool>();
  std::ranges::fill(all, true);
  for (std::size_t slot = 1; slot < in.size() && !all.empty(); ++slot) {
    const bool is_mask = static_cast<std::int64_t>(slot) <= masks;
    const Tensor operand = at_full_rank(in[slot], is_mask ? 4 : 3);
    for (std::int64_t item = 0; item < items; ++item) {
      const std::span padding = all.subspan(item * tokens, tokens);
      if (is_mask) {
        keep_seen(part_for(operand, item, items), operand.shape()[3], padding);
      } else {
        keep_weighed(part_for(operand, item, items), operand.shape()[1], padding);
      }
      for (const std::int64_t position : kept) {
        if (position >= -tokens && position < tokens) padding[(position + tokens) % tokens] = false;
      }
    }
  }
}

}  // namespace ingot
