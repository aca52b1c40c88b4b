#include "runtime/kernels/weights_only/panels.h"

#include <cstring>

#include "ir/convert.h"
#include "runtime/kernels/threads.h"

namespace ingot::weights_only {
namespace {

constexpr std::int64_t kWordBytes = 4;

/// A matrix as [panels, 32-bit words of a row, rows of a panel], filled up with zeros.
Tensor in_panels(const Tensor& matrix) {
  const std::int64_t rows = matrix.shape()[0];
  const auto row_bytes = static_cast<std::int64_t>(matrix.byte_size()) / rows;
  const std::int64_t width = panel_channels();
  const std::int64_t words = ceil_divide(row_bytes, kWordBytes);
  Tensor panels = Tensor::uninitialized(ElementType::I32, {ceil_divide(rows, width), words, width});
  parallel_for(panels.shape()[0], words * width, [&](std::int64_t begin, std::int64_t end) {
    std::int32_t* next = &panels.mutable_bits<std::int32_t>()[begin * words * width];
    for (std::int64_t first = begin * width; first < end * width; first += width) {
      const std::int64_t count = std::min(width, rows - first);
      for (std::int64_t at = 0; at < row_bytes; at += kWordBytes, next += width) {
        const std::byte* from = matrix.data() + (first * row_bytes) + at;
        const auto copy = [&](std::int64_t bytes) {
          for (std::int64_t i = 0; i < count; ++i)
            std::memcpy(next + i, from + (i * row_bytes), bytes);
        };
        if (count == width && at + kWordBytes <= row_bytes) {
          copy(kWordBytes);
        } else {
          std::fill_n(next, width, 0);
          copy(std::min(kWordBytes, row_bytes - at));
        }
      }
    }
  });
  return panels;
}

template <class T>
const T* start_of(const std::shared_ptr<const Tensor>& panels, std::int64_t panel) {
  if (!panels) return nullptr;
  return &panels->bits<T>()[panel * panels->shape()[1] * panels->shape()[2]];
}

}  // namespace

CodePanels::CodePanels(const QuantizedRows& form, const KernelRequest& request) : form_(form) {
  const auto pack = [&](std::size_t slot, ElementType type) {
    const Tensor& matrix = *request.in.constant(slot);
    return request.weights.get(matrix, formatted("{} in panels of {}", type, panel_channels()),
                               [&] { return in_panels(convert(matrix, type)); });
  };
  words_ = pack(FusedLayer::kWeights, request.in.element(FusedLayer::kWeights));
  scales_ = pack(FusedLayer::kWeightScale, ElementType::F32);
  if (request.in.has(FusedLayer::kWeightZeroPoint)) {
    zero_points_ = pack(FusedLayer::kWeightZeroPoint, ElementType::F32);
  }
}

CodePanel CodePanels::operator[](std::int64_t panel) const {
  return {start_of<std::int32_t>(words_, panel), start_of<float>(scales_, panel),
          start_of<float>(zero_points_, panel), form_.bits, form_.block_length()};
}

}  // namespace ingot::weights_only
