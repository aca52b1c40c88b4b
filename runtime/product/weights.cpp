#include "runtime/product/weights.h"

#include "ir/convert.h"
#include "runtime/product/int16_rounding.h"

namespace ingot::gemm {
namespace {

Panels panels_of_columns(const Tensor& matrix) {
  const std::int64_t columns = matrix.shape()[0];
  const auto bytes = static_cast<std::int64_t>(matrix.byte_size()) / columns;
  if (bytes % kWordBytes == 0) {
    return Panels::from_columns(matrix.data(), bytes / kWordBytes, columns);
  }
  Tensor filled = Tensor::zeros(ElementType::U8, {columns, round_up(bytes, kWordBytes)});
  const Strided<std::byte> to{filled.mutable_data(), filled.shape()[1]};
  for (std::int64_t i = 0; i < columns; ++i) std::copy_n(matrix.data() + (i * bytes), bytes, to[i]);
  return panels_of_columns(filled);
}

}  // namespace

Weights Weights::of_int16(Panels panels, Panels scales) {
  return {std::move(panels), &scaled_int16_tile(), Codes{16, INT32_MAX, std::move(scales)}};
}

Weights Weights::of_int16(Panels panels, const Tensor& scales) {
  return of_int16(std::move(panels), Panels::from_rows(scales.data(), 1, scales.size()));
}

std::optional<Weights> Weights::of_codes(const Tensor& codes, std::int64_t bits,
                                         std::int64_t block_length, const Tensor& scales,
                                         const Tensor* zero_points) {
  Panels panels = panels_of_columns(codes);
  if (bits == 16) {
    if (!cannot_overflow(panels, panels.depth())) return std::nullopt;
    return of_int16(std::move(panels), scales);
  }
  const Tensor reals = convert(scales, ElementType::F32);
  const bool are_short = scales.shape()[1] > 1 &&
                         std::ranges::all_of(reals.bits<std::uint32_t>(),
                                             [](auto scale) { return (scale & 0xFFFFU) == 0; });
  Codes meaning{.bits = bits,
                .block_length = block_length,
                .scales = panels_of_columns(are_short ? convert(reals, ElementType::BF16) : reals),
                .has_short_scales = are_short};
  if (zero_points != nullptr) {
    meaning.zero_points = panels_of_columns(convert(*zero_points, ElementType::F32));
  }
  return Weights{std::move(panels), &codes_tile(bits), std::move(meaning)};
}

/// They are the product with a row of ones.
Tensor Weights::byte_totals() const {
  const std::vector<std::byte> ones(panels.depth() * kWordBytes, std::byte{1});
  const Run whole_row{0, panels.depth()};
  Tensor totals = padded_columns(nullptr, panels.columns());
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    tile->run({.rows = {ones.data(), 0, {&whole_row, 1}},
               .row_count = 1,
               .weights = panels.data(index),
               .panel = panels[index],
               .sums = {&totals.mutable_bits<float>()[panels[index].column]}});
  }
  return totals;
}

void write_corrections(const std::int32_t* totals, int zero_point, std::span<std::int32_t> start) {
  for (std::int32_t& sum : start)
    sum = static_cast<std::int32_t>(std::int64_t{-zero_point} * *totals++);
}

}  // namespace ingot::gemm
