#include "runtime/kernels/attention/head_products.h"

#include <utility>

namespace ingot::attention {
namespace {

using gemm::Panels;

bool packs(const HeadSizes& sizes) {
  constexpr std::int64_t kLeastRowsToPack = 4;
  return sizes.block_rows >= kLeastRowsToPack;
}

/// Computes the first `columns` columns from the first `depth` steps.
void multiply_by(const gemm::Weights& weights, Strided<const float> rows, std::int64_t count,
                 std::int64_t depth, std::int64_t columns, const float* scales,
                 Strided<float> sums) {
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
                 {0, panels}, nullptr);
}

}  // namespace

std::int64_t HeadProducts::bytes_for(const HeadSizes& sizes) {
  if (!packs(sizes)) return 0;
  return Panels::bytes_for(sizes.key_size, sizes.keys) +
         Panels::bytes_for(sizes.keys, sizes.value_size) + Panels::bytes_for(1, sizes.keys);
}

HeadProducts::HeadProducts(const HeadSizes& sizes, std::byte* memory) : sizes_(sizes) {
  if (!packs(sizes)) return;
  const auto take = [&](std::int64_t depth, std::int64_t columns) {
    return std::exchange(memory, memory + Panels::bytes_for(depth, columns));
  };
  keys_ = {Panels(sizes.key_size, sizes.keys, take(sizes.key_size, sizes.keys))};
  values_ = {Panels(sizes.keys, sizes.value_size, take(sizes.keys, sizes.value_size))};
  score_scales_ = reinterpret_cast<float*>(memory);
  std::fill_n(score_scales_, whole_vectors(sizes.keys), sizes.scale);
}

void HeadProducts::read(Strided<const float> keys, Strided<const float> values) {
  key_rows_ = keys;
  value_rows_ = values;
  if (!keys_ || !values_) return;
  for (std::int64_t i = 0; i < keys_->panels.count(); ++i) keys_->panels.fill_from_columns(i, keys);
  for (std::int64_t i = 0; i < values_->panels.count(); ++i)
    values_->panels.fill_from_rows(i, values);
}

void HeadProducts::score(Strided<const float> queries, Extent size, Strided<float> scores) const {
  if (keys_) {
    multiply_by(*keys_, queries, size.rows, sizes_.key_size, size.columns, score_scales_, scores);
  } else {
    find_loops().multiply_transposed(queries, key_rows_, scores, size, sizes_.key_size,
                                     sizes_.scale);
  }
}

void HeadProducts::mix(Strided<const float> weights, Extent size, Strided<float> sums) const {
  if (values_) {
    multiply_by(*values_, weights, size.rows, size.columns, sizes_.value_size, nullptr, sums);
  } else {
    find_loops().add_weighted(weights, value_rows_, sums, size, sizes_.value_size);
  }
}

}  // namespace ingot::attention
