#include "runtime/product/panels.h"

#include <hwy/highway.h>

#include <cstring>

#include "runtime/cpu/threads.h"
#include "runtime/product/slabs.h"

namespace ingot::gemm {
namespace {

// Packing is bound by memory, so the vectors that every CPU has will do.
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::Full128<std::uint32_t> kQuad;
constexpr std::int64_t kQuadWords = 4;

/// Turns four words of each of four columns into four words of each of four rows.
void transpose_quads(const std::uint32_t* from, std::int64_t stride, std::uint32_t* to,
                     const std::int64_t* row_starts) {
  const auto column = [&](int i) { return hn::LoadU(kQuad, from + (i * stride)); };
  const auto low_even = hn::InterleaveLower(kQuad, column(0), column(2));
  const auto low_odd = hn::InterleaveLower(kQuad, column(1), column(3));
  const auto high_even = hn::InterleaveUpper(kQuad, column(0), column(2));
  const auto high_odd = hn::InterleaveUpper(kQuad, column(1), column(3));
  hn::StoreU(hn::InterleaveLower(kQuad, low_even, low_odd), kQuad, to + row_starts[0]);
  hn::StoreU(hn::InterleaveUpper(kQuad, low_even, low_odd), kQuad, to + row_starts[1]);
  hn::StoreU(hn::InterleaveLower(kQuad, high_even, high_odd), kQuad, to + row_starts[2]);
  hn::StoreU(hn::InterleaveUpper(kQuad, high_even, high_odd), kQuad, to + row_starts[3]);
}

/// `from` is the panel's first column.
void pack_columns(const std::uint32_t* from, std::int64_t stride, std::int64_t depth,
                  std::int64_t taps, const Panels::Panel& panel, std::uint32_t* to) {
  // So many rows of a panel stay in the first-level cache while they are filled.
  constexpr std::int64_t kRows = 64;
  const std::int64_t width = panel.width;
  if (panel.columns < width) std::fill_n(to, depth * width, 0);
  std::array<std::int64_t, kRows> row_starts{};
  for (std::int64_t first = 0; first < depth; first += kRows, from += kRows) {
    const std::int64_t rows = std::min(kRows, depth - first);
    for (std::int64_t i = 0; i < rows; ++i) {
      const std::int64_t row = first + i;
      row_starts[i] = (taps == 1 ? row : (row % taps * (depth / taps)) + (row / taps)) * width;
    }
    const std::int64_t quad_rows = rows - (rows % kQuadWords);
    const std::int64_t quad_columns = panel.columns - (panel.columns % kQuadWords);
    for (std::int64_t column = 0; column < quad_columns; column += kQuadWords) {
      for (std::int64_t i = 0; i < quad_rows; i += kQuadWords) {
        transpose_quads(from + (column * stride) + i, stride, to + column, &row_starts[i]);
      }
    }
    for (std::int64_t column = 0; column < panel.columns; ++column) {
      for (std::int64_t i = column < quad_columns ? quad_rows : 0; i < rows; ++i) {
        std::memcpy(to + row_starts[i] + column, from + (column * stride) + i, kWordBytes);
      }
    }
  }
}

/// Makes a word of each column of four rows. The columns after the last are zero.
void interleave_rows(Strided<const std::int8_t> rows, const Panels::Panel& panel, std::int8_t* to) {
  constexpr hn::Full128<std::int8_t> kBytes;
  constexpr std::int64_t kLanes = hn::MaxLanes(kBytes);
  std::int64_t at = 0;
  for (; at + kLanes <= panel.columns; at += kLanes) {
    const auto row = [&](std::int64_t index) { return hn::LoadU(kBytes, rows[index] + at); };
    hn::StoreInterleaved4(row(0), row(1), row(2), row(3), kBytes, to + (at * kWordBytes));
  }
  for (at *= kWordBytes; at < panel.width * kWordBytes; ++at) {
    to[at] =
        at / kWordBytes < panel.columns ? rows[at % kWordBytes][at / kWordBytes] : std::int8_t{0};
  }
}

}  // namespace

Panels::Panels(std::int64_t depth, std::int64_t columns, std::int64_t widest)
    : depth_(depth), words_(words_in_slab(depth * whole_vectors(columns))) {
  lay_out(columns, widest);
}

Panels::Panels(std::int64_t depth, std::int64_t columns, std::byte* memory)
    : depth_(depth),
      words_(Tensor::wrap(ElementType::F32, {depth * whole_vectors(columns)}, memory)) {
  lay_out(columns, machine().tile_vectors);
}

void Panels::lay_out(std::int64_t columns, std::int64_t widest) {
  std::int64_t left = vectors_for(columns);
  for (std::int64_t column = 0; left > 0;) {
    const std::int64_t vectors = ceil_divide(left, ceil_divide(left, widest));
    panels_.push_back({column, std::min(vectors * machine().lanes, columns - column), vectors,
                       vectors * machine().lanes});
    column += panels_.back().columns;
    left -= vectors;
  }
}

void Panels::fill_from_rows(std::int64_t index, Strided<const float> rows) {
  const Panel& panel = panels_[index];
  float* to = mutable_data(index);
  for (std::int64_t row = 0; row < depth_; ++row, to += panel.width) {
    std::memcpy(to, rows[row] + panel.column, panel.columns * kWordBytes);
    std::fill(to + panel.columns, to + panel.width, 0.0F);
  }
}

void Panels::fill_from_columns(std::int64_t index, Strided<const float> columns,
                               std::int64_t taps) {
  pack_columns(reinterpret_cast<const std::uint32_t*>(columns[panels_[index].column]),
               columns.stride, depth_, taps, panels_[index],
               reinterpret_cast<std::uint32_t*>(mutable_data(index)));
}

Panels Panels::from_rows(const void* words, std::int64_t depth, std::int64_t columns) {
  Panels panels(depth, columns);
  parallel_for(panels.count(), depth * machine().lanes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      panels.fill_from_rows(index, {static_cast<const float*>(words), columns});
    }
  });
  return panels;
}

Panels Panels::from_byte_rows(const void* bytes, std::int64_t depth, std::int64_t columns) {
  Panels panels(depth, columns);
  const Strided<const std::int8_t> rows{static_cast<const std::int8_t*>(bytes), columns};
  parallel_for(depth, columns, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t step = begin; step < end; ++step) {
      for (std::int64_t index = 0; index < panels.count(); ++index) {
        const Panel& panel = panels[index];
        interleave_rows(
            {rows[step * kWordBytes] + panel.column, columns}, panel,
            reinterpret_cast<std::int8_t*>(panels.mutable_data(index) + (step * panel.width)));
      }
    }
  });
  return panels;
}

Panels Panels::from_columns(const void* words, std::int64_t depth, std::int64_t columns,
                            std::int64_t taps, std::int64_t widest) {
  Panels panels(depth, columns, widest);
  parallel_for(panels.count(), depth * machine().lanes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      panels.fill_from_columns(index, {static_cast<const float*>(words), depth}, taps);
    }
  });
  return panels;
}

void Panels::unpack(std::byte* words, bool by_column) const {
  for (std::int64_t index = 0; index < count(); ++index) {
    const Panel& panel = panels_[index];
    for (std::int64_t row = 0; row < depth_; ++row) {
      for (std::int64_t i = 0; i < panel.columns; ++i) {
        const std::int64_t column = panel.column + i;
        const std::int64_t at = by_column ? (column * depth_) + row : (row * columns()) + column;
        std::memcpy(words + (at * kWordBytes), data(index) + (row * panel.width) + i, kWordBytes);
      }
    }
  }
}

bool Panels::gains_by_pairing(std::int64_t columns) {
  return machine().tile_vectors > kMostPairedVectors &&
         vectors_for(2 * columns) <= kMostPairedVectors;
}

Panels Panels::paired(std::int64_t run_words) const {
  const Panel& source = panels_.front();
  const std::int64_t even_words = run_words + (run_words % 2);
  Panels result = *this;
  result.depth_ = depth_ / run_words * even_words;
  Panel& panel = result.panels_.front();
  panel.width = vectors_for(2 * panel.columns) * machine().lanes / 2;
  panel.is_paired = true;
  result.words_ = Tensor::zeros(ElementType::F32, {result.depth_ * panel.width});
  for (std::int64_t from = 0; from < depth_; ++from) {
    const std::int64_t step = (from / run_words * even_words) + (from % run_words);
    const float* const row = data(0) + (from * source.width);
    float* const to = result.mutable_data(0) + (step / 2 * 2 * panel.width) + (step % 2);
    for (std::int64_t column = 0; column < panel.columns; ++column) to[2 * column] = row[column];
  }
  return result;
}

Tensor padded_columns(const Tensor* values, std::int64_t count) {
  Tensor padded = Tensor::zeros(ElementType::F32, {whole_vectors(count) + machine().lanes});
  if (values != nullptr) std::memcpy(padded.mutable_data(), values->data(), count * kWordBytes);
  return padded;
}

}  // namespace ingot::gemm
