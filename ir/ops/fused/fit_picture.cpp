#include "ir/ops/fused/fit_picture.h"

#include <utility>

namespace ingot {
namespace {

/// One resized byte, from those that lie `step` apart.
std::uint8_t mixed_byte(const PictureAxis::Window& window, const std::uint8_t* line,
                        std::int64_t step) {
  std::int32_t sum = 1 << (PictureAxis::kWeightBits - 1);
  line += window.first * step;
  for (const std::int32_t weight : window.weights)
    sum += *std::exchange(line, line + step) * weight;
  return std::clamp(sum >> PictureAxis::kWeightBits, 0, UINT8_MAX);
}

template <class T>
void look_up_bytes(std::span<const std::uint8_t> row, const Tensor& table, bool bgr, T* target) {
  const T* const entries = table.bits<T>().data();
  if (table.shape().back() == 1) {
    for (const std::uint8_t level : row) *target++ = entries[level];
    return;
  }
  const std::size_t first = bgr ? 2 : 0;
  for (std::size_t at = 0; at < row.size(); at += 3) {
    target[at] = entries[3 * std::size_t{row[at + first]}];
    target[at + 1] = entries[(3 * row[at + 1]) + 1];
    target[at + 2] = entries[(3 * row[at + 2 - first]) + 2];
  }
}

}  // namespace

void to_grey(const std::uint8_t* rgb, std::span<std::uint8_t> grey) {
  for (std::uint8_t& luma : grey) {
    // ITU-R 601's 0.299, 0.587 and 0.114, in 16 fractional bits.
    luma = ((rgb[0] * 19595) + (rgb[1] * 38470) + (rgb[2] * 7471) + (1 << 15)) >> 16;
    rgb += 3;
  }
}

Types FitPicture::infer(const Operands& in) const {
  geometry.check();
  require(pad_colour.size() == 3 && std::ranges::min(pad_colour) >= 0 &&
              std::ranges::max(pad_colour) < kLevels,
          "the padding must be three numbers from 0 to 255");
  in.require_rank(0, 4);
  in.require_element(kTable, {ElementType::F32, ElementType::U8});
  const Dims& frames = in.dims(0);
  require(!differ(frames[3], 3), "frames have 3 channels, after their height and width");
  const std::optional<Extents> table = in.type(kTable).extents();
  require(table == Extents{1, 1, kLevels, 1} || table == Extents{1, 1, kLevels, 3},
          "the table must have 256 entries for each of 1 or 3 channels");
  Dims shape{frames[0], Dim(), Dim(), in.dims(kTable).back()};
  if (frames[1].is_number() && frames[2].is_number()) {
    const ImageSize size = geometry.result_for({frames[1].number(), frames[2].number()});
    shape[1] = size.height;
    shape[2] = size.width;
  } else {
    // A side that is the same for the most unlike frames is the same for all.
    const ImageSize wide = geometry.result_for({1, kMaxPictureSide});
    const ImageSize tall = geometry.result_for({kMaxPictureSide, 1});
    if (wide.height == tall.height) shape[1] = wide.height;
    if (wide.width == tall.width) shape[2] = wide.width;
  }
  return {{in.element(kTable), shape}};
}

void FitPicture::fill_padding(std::span<std::uint8_t> row, std::int64_t channels) const {
  std::array<std::uint8_t, 3> colour{};
  std::ranges::copy(pad_colour, colour.begin());
  if (channels == 1) to_grey(colour.data(), std::span(colour).first(1));
  for (std::size_t at = 0; at < row.size(); at += channels)
    std::copy_n(colour.begin(), channels, &row[at]);
}

void FitPicture::look_up(std::span<const std::uint8_t> row, const Tensor& table,
                         std::byte* target) const {
  if (table.type() == ElementType::F32) {
    look_up_bytes(row, table, bgr, reinterpret_cast<float*>(target));
  } else {
    look_up_bytes(row, table, bgr, reinterpret_cast<std::uint8_t*>(target));
  }
}

void FitPicture::evaluate(Inputs in, Outputs out) const {
  const Extents& frames = in[0].shape();
  const Extents& shape = out[0].shape();
  const std::int64_t channels = shape[3];
  const auto [down, across] = geometry.axes_for({frames[1], frames[2]});
  const std::int64_t length = across.count() * channels;
  Tensor narrowed = Tensor::uninitialized(ElementType::U8, {down.read_count, length});
  std::vector<std::uint8_t> grey(across.read_count);
  std::vector<std::uint8_t> row(shape[2] * channels);
  std::byte* target = out[0].mutable_data();
  for (std::int64_t frame = 0; frame < frames[0]; ++frame) {
    std::uint8_t* next = narrowed.mutable_bits<std::uint8_t>().data();
    for (std::int64_t y = down.first_read; y < down.first_read + down.read_count; ++y) {
      const std::uint8_t* line =
          &in[0].bits<std::uint8_t>()[3 * ((((frame * frames[1]) + y) * frames[2]) +
                                           across.first_read)];
      if (channels == 1) to_grey(std::exchange(line, grey.data()), grey);
      for (const PictureAxis::Window& window : across.windows) {
        for (std::int64_t c = 0; c < channels; ++c)
          *next++ = mixed_byte(window, line + c, channels);
      }
    }
    for (std::int64_t y = -down.padding; y < shape[1] - down.padding; ++y) {
      fill_padding(row, channels);
      for (std::int64_t at = 0; y >= 0 && y < down.count() && at < length; ++at) {
        row[(across.padding * channels) + at] =
            mixed_byte(down.windows[y], &narrowed.bits<std::uint8_t>()[at], length);
      }
      look_up(row, in[kTable], target);
      target += row.size() * byte_width(out[0].type());
    }
  }
}

}  // namespace ingot
