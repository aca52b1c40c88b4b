#include "runtime/kernels/attention/head_products.h"

#include <numeric>
#include <utility>

#include "runtime/product/int16_rounding.h"

namespace ingot::attention {
namespace {

using gemm::int16_words;
using gemm::Panels;

bool packs(const HeadSizes& sizes) {
  constexpr std::int64_t kLeastRowsToPack = 4;
  return sizes.block_rows >= kLeastRowsToPack;
}

/// Fewer queries do not repay rounding the keys and values, and stay in f32.
bool rounds(const HeadSizes& sizes) {
  constexpr std::int64_t kLeastRowsToRound = 32;
  return sizes.is_int16 && sizes.block_rows >= kLeastRowsToRound &&
         gemm::scaled_int16_tile().cost < 1;
}

Panels take_panels(std::int64_t depth, std::int64_t columns, std::byte*& memory) {
  return {depth, columns, std::exchange(memory, memory + Panels::bytes_for(depth, columns))};
}

}  // namespace

HeadProducts::Packed::Packed(std::int64_t depth, std::int64_t columns, bool is_int16,
                             std::byte*& memory)
    : real{take_panels(depth, columns, memory)} {
  if (!is_int16) return;
  Panels codes = take_panels(int16_words(depth), columns, memory);
  rounded = gemm::Weights::of_int16(std::move(codes), take_panels(1, columns, memory));
}

std::int64_t HeadProducts::Packed::bytes_for(std::int64_t depth, std::int64_t columns,
                                             bool is_int16) {
  return Panels::bytes_for(depth, columns) +
         (is_int16 ? Panels::bytes_for(int16_words(depth), columns) + Panels::bytes_for(1, columns)
                   : 0);
}

void HeadProducts::Packed::round(float factor) {
  is_rounded = rounded.has_value();
  for (std::int64_t i = 0; is_rounded && i < real.panels.count(); ++i) {
    const std::span scales(rounded->codes->scales.mutable_data(i), real.panels[i].width);
    is_rounded = gemm::scale_panel(real.panels.data(i), real.panels.depth(), std::ssize(scales),
                                   rounded->panels.mutable_data(i), scales.data());
    for (float& scale : scales) scale *= factor;
  }
}

std::int64_t HeadProducts::bytes_for(const HeadSizes& sizes) {
  if (!packs(sizes)) return 0;
  return Packed::bytes_for(sizes.key_size, sizes.keys, rounds(sizes)) +
         Packed::bytes_for(sizes.keys, sizes.value_size, rounds(sizes)) +
         Panels::bytes_for(1, sizes.keys) +
         (rounds(sizes) ? gemm::int16_scratch_bytes(std::max(sizes.keys, sizes.key_size)) : 0);
}

HeadProducts::HeadProducts(const HeadSizes& sizes, std::byte* memory) : sizes_(sizes) {
  if (!packs(sizes)) return;
  keys_.emplace(sizes.key_size, sizes.keys, rounds(sizes), memory);
  values_.emplace(sizes.keys, sizes.value_size, rounds(sizes), memory);
  score_scales_ = reinterpret_cast<float*>(memory);
  std::fill_n(score_scales_, whole_vectors(sizes.keys), sizes.scale);
  scratch_ = memory + Panels::bytes_for(1, sizes.keys);
}

void HeadProducts::read(Strided<const float> keys, Strided<const float> values) {
  key_rows_ = keys;
  value_rows_ = values;
  if (!keys_ || !values_) return;
  Panels& by_key = keys_->real.panels;
  for (std::int64_t i = 0; i < by_key.count(); ++i) by_key.fill_from_columns(i, keys);
  keys_->round(sizes_.scale);
  Panels& by_feature = values_->real.panels;
  for (std::int64_t i = 0; i < by_feature.count(); ++i) by_feature.fill_from_rows(i, values);
  values_->round(1);
  if (!values_->is_rounded) return;
  // A rounding error's square is a twelfth of its step's, on average.
  const std::span steps(values_->rounded->codes->scales.data(0), sizes_.value_size);
  value_noise_ = std::transform_reduce(steps.begin(), steps.end(), steps.begin(), 0.0F) / 12;
}

/// Computes the first `columns` columns from the first `depth` steps.
void HeadProducts::multiply(const gemm::Weights& weights, Strided<const float> rows,
                            std::int64_t count, std::int64_t depth, std::int64_t columns,
                            const float* scales, Strided<float> sums) const {
  const gemm::Run run{0, depth};
  std::int64_t panels = weights.panels.count();
  while (weights.panels[panels - 1].column >= columns) --panels;
  gemm::multiply({.rows = {reinterpret_cast<const std::byte*>(rows.data),
                           rows.stride * gemm::kWordBytes,
                           {&run, 1}},
                  .row_count = count,
                  .weights = &weights,
                  .scaling = {scales},
                  .sums = sums},
                 {0, panels}, scratch_);
}

void HeadProducts::score(Strided<const float> queries, Extent size, Strided<float> scores) const {
  if (!keys_) {
    find_loops().multiply_transposed(queries, key_rows_, scores, size, sizes_.key_size,
                                     sizes_.scale);
  } else if (keys_->is_rounded) {
    multiply(*keys_->rounded, queries, size.rows, sizes_.key_size, size.columns, nullptr, scores);
  } else {
    multiply(keys_->real, queries, size.rows, sizes_.key_size, size.columns, score_scales_, scores);
  }
}

void HeadProducts::mix(Strided<const float> weights, Extent size, const float* totals,
                       Strided<float> sums) const {
  if (!values_)
    return find_loops().add_weighted(weights, value_rows_, sums, size, sizes_.value_size);
  if (values_->is_rounded) {
    multiply(*values_->rounded, weights, size.rows, size.columns, sizes_.value_size, nullptr, sums);
    if (find_loops().are_strong({sums.data, sums.stride}, totals, {size.rows, sizes_.value_size},
                                FusedAttention::kLeastInt16Ratio * value_noise_)) {
      return;
    }
  }
  multiply(values_->real, weights, size.rows, size.columns, sizes_.value_size, nullptr, sums);
}

}  // namespace ingot::attention
