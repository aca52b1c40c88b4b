#include "runtime/kernels/matmul/weights.h"

#include <hwy/highway.h>

#include "runtime/kernels/gemm/pass.h"
#include "runtime/kernels/threads.h"

namespace ingot::matmul {
namespace {

using gemm::kWordBytes;
using gemm::Panels;

// Packing is bound by memory, so the vectors that every CPU has will do.
namespace hn = hwy::HWY_NAMESPACE;

/// Makes a word of each column of four rows, and pads with zeros to a multiple of 16 words.
void interleave_rows(const std::int8_t* from, std::int64_t stride, std::int64_t columns,
                     std::int8_t* to) {
  constexpr hn::Full128<std::int8_t> kBytes;
  constexpr std::int64_t kLanes = hn::MaxLanes(kBytes);
  for (std::int64_t at = 0; at < columns; at += kLanes) {
    const auto row = [&](std::int64_t index) {
      const std::int8_t* first = from + (index * stride) + at;
      return at + kLanes <= columns ? hn::LoadU(kBytes, first)
                                    : hn::LoadN(kBytes, first, columns - at);
    };
    hn::StoreInterleaved4(row(0), row(1), row(2), row(3), kBytes, to + (at * kWordBytes));
  }
}

/// From s8 [depth, channels]. CPUs with VNNI have vectors of 16 words.
Panels pack_byte_rows(const Tensor& weights, std::int64_t words, std::int64_t channels) {
  Panels panels(words, channels);
  parallel_for(words, channels, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t word = begin; word < end; ++word) {
      const std::int8_t* rows = &weights.values<std::int8_t>()[word * kWordBytes * channels];
      for (std::int64_t index = 0; index < panels.count(); ++index) {
        const Panels::Panel& panel = panels[index];
        float* to = panels.mutable_data(index) + (word * panel.vectors * gemm::machine().lanes);
        interleave_rows(rows + panel.column, channels, panel.columns,
                        reinterpret_cast<std::int8_t*>(to));
      }
    }
  });
  return panels;
}

/// The product with a row of ones.
std::vector<std::int32_t> channel_sums(const Panels& panels, std::int64_t channels) {
  const std::vector<std::byte> ones(panels.depth() * kWordBytes, std::byte{1});
  const gemm::Run whole_row{0, panels.depth()};
  Tensor sums = gemm::padded_columns(nullptr, channels);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    float* own = &sums.mutable_bits<float>()[panels[index].column];
    gemm::run_pass({.rows = {ones.data(), 0, {&whole_row, 1}},
                    .row_count = 1,
                    .weights = panels.data(index),
                    .panel = panels[index],
                    .is_int8 = true,
                    .start = own,
                    .sums = own});
  }
  const std::span<const std::int32_t> values = sums.bits<std::int32_t>().first(channels);
  return {values.begin(), values.end()};
}

Weights pack(const FusedMatMul& op, const Tensor& weights) {
  const std::int64_t channels = weights.shape()[op.channel_axis()];
  const std::int64_t words = static_cast<std::int64_t>(weights.byte_size()) / channels / kWordBytes;
  Weights packed{op.transposed_weights ? Panels::from_columns(weights.data(), words, channels)
                 : op.input            ? pack_byte_rows(weights, words, channels)
                                       : Panels::from_rows(weights.data(), words, channels)};
  if (op.input) packed.sums = channel_sums(packed.panels, channels);
  return packed;
}

}  // namespace

std::shared_ptr<const Weights> packed_weights(const FusedMatMul& op, const KernelRequest& request) {
  const Tensor& weights = *request.in.constant(FusedMatMul::kWeights);
  std::shared_ptr<const Weights> packed = request.weights.get(
      weights, formatted("axis {}", op.channel_axis()), [&] { return pack(op, weights); });
  if (!op.input || op.transposed_weights) {
    request.weights.spent().give_up(weights,
                                    [packed, by_column = op.transposed_weights](std::byte* to) {
                                      packed->panels.unpack(to, by_column);
                                    });
  }
  return packed;
}

}  // namespace ingot::matmul
