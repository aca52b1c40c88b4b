#include "runtime/kernels/image/fit_picture.h"

#include <hwy/foreach_target.h>

#include "ir/ops/fused/fit_picture.h"
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Resizes along the first axis of bytes [lines, length], where `length` is a multiple of 64.
void mix_lines(std::span<const PictureAxis::Window> windows, const std::uint8_t* lines,
               std::int64_t length, std::uint8_t* target) {
  const hn::ScalableTag<std::uint32_t> words;
  const hn::RebindToSigned<decltype(words)> sums;
  const hn::Repartition<std::uint8_t, decltype(words)> bytes;
  // A sum also holds the higher bytes' sums, 256 times over, which are taken out here.
  const auto narrow = [&](auto sum, auto higher) HWY_ATTR {
    const auto own = hn::BitCast(sums, hn::Sub(sum, hn::ShiftLeft<8>(higher)));
    return hn::Clamp(hn::RoundingShiftRight<PictureAxis::kWeightBits>(own), hn::Zero(sums),
                     hn::Set(sums, UINT8_MAX));
  };
  for (const PictureAxis::Window& window : windows) {
    for (std::int64_t at = 0; at < length; at += hn::Lanes(bytes), target += hn::Lanes(bytes)) {
      // One sum for each byte of a word.
      auto first = hn::Zero(words);
      auto second = first;
      auto third = first;
      auto fourth = first;
      const std::uint8_t* line = lines + (window.first * length) + at;
      for (const std::int32_t weight : window.weights) {
        const auto four = hn::BitCast(words, hn::LoadU(bytes, line));
        const auto factor = hn::Set(words, static_cast<std::uint32_t>(weight));
        first = hn::MulAdd(four, factor, first);
        second = hn::MulAdd(hn::ShiftRight<8>(four), factor, second);
        third = hn::MulAdd(hn::ShiftRight<16>(four), factor, third);
        fourth = hn::MulAdd(hn::ShiftRight<24>(four), factor, fourth);
        line += length;
      }
      const auto joined =
          hn::Or(hn::Or3(narrow(first, second), hn::ShiftLeft<8>(narrow(second, third)),
                         hn::ShiftLeft<16>(narrow(third, fourth))),
                 hn::ShiftLeft<24>(narrow(fourth, hn::Zero(words))));
      hn::StoreU(hn::BitCast(bytes, joined), bytes, target);
    }
  }
}

}  // namespace
}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "runtime/cpu/dispatch.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/movement/plane.h"

namespace ingot {
namespace {

HWY_EXPORT(mix_lines);

/// Resizes across in bands of rows, which it transposes, so that both directions mix whole lines.
class FitPictureKernel final : public Kernel {
 public:
  FitPictureKernel(const FitPicture& op, const Extents& frames, std::int64_t channels)
      : op_(op),
        axes_(op.geometry.axes_for({frames[1], frames[2]})),
        channels_(channels),
        pitch_(round_up(across().count() * channels, kBand)) {}

  std::string name() const override { return "vector:fit_picture"; }
  std::size_t scratch_bytes() const override {
    return narrowed_bytes() + (thread_count() * own_bytes());
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const Extents& frames = in[0].shape();
    const Extents& shape = out[0].shape();
    auto* const narrowed = reinterpret_cast<std::uint8_t*>(scratch);
    const auto own = [&] { return narrowed + narrowed_bytes() + (thread_index() * own_bytes()); };
    const std::int64_t row_bytes = shape[2] * channels_ * byte_width(out[0].type());
    for (std::int64_t frame = 0; frame < frames[0]; ++frame) {
      const std::int64_t corner =
          (((frame * frames[1]) + down().first_read) * frames[2]) + across().first_read;
      const Strided<const std::uint8_t> rows{&in[0].bits<std::uint8_t>()[3 * corner],
                                             3 * frames[2]};
      parallel_for(ceil_divide(down().read_count, kBand), kBand * across().read_count,
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t top = begin * kBand; top < end * kBand; top += kBand) {
                       narrow_band({rows[top], rows.stride},
                                   std::min(kBand, down().read_count - top),
                                   narrowed + (top * pitch_), own());
                     }
                   });
      std::byte* const result = out[0].mutable_data() + (frame * shape[1] * row_bytes);
      parallel_for(shape[1], row_bytes, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::uint8_t> padding(shape[2] * channels_);
        op_.fill_padding(padding, channels_);
        std::vector<std::uint8_t> row = padding;
        for (std::int64_t y = begin; y < end; ++y) {
          const std::int64_t index = y - down().padding;
          const bool is_inside = index >= 0 && index < down().count();
          if (is_inside) {
            INGOT_DISPATCH(mix_lines)({&down().windows[index], 1}, narrowed, pitch_, own());
            std::copy_n(own(), across().count() * channels_, &row[across().padding * channels_]);
          }
          op_.look_up(is_inside ? row : padding, in[FitPicture::kTable], result + (y * row_bytes));
        }
      });
    }
  }

 private:
  static constexpr std::int64_t kBand = 64;

  const PictureAxis& down() const { return axes_[0]; }
  const PictureAxis& across() const { return axes_[1]; }
  std::int64_t narrowed_bytes() const { return down().read_count * pitch_; }
  std::int64_t own_bytes() const { return kBand * ((3 * across().read_count) + pitch_); }

  static void transpose_bytes(Strided<const std::uint8_t> from, std::int64_t rows,
                              std::int64_t columns, Strided<std::uint8_t> to) {
    const Plane plane{.rows = columns,
                      .columns = rows,
                      .source_row = 1,
                      .source_column = from.stride,
                      .target_row = to.stride};
    const PlaneCopier fast = transposing_copier(plane, ElementType::U8);
    (fast != nullptr ? fast : row_copier(plane, ElementType::U8))(
        plane, reinterpret_cast<const std::byte*>(from.data),
        reinterpret_cast<std::byte*>(to.data));
  }

  void narrow_band(Strided<const std::uint8_t> rows, std::int64_t count, std::uint8_t* target,
                   std::uint8_t* scratch) const {
    const std::int64_t width = across().read_count;
    if (channels_ == 1) {
      std::uint8_t* const grey = scratch + (kBand * width);
      for (std::int64_t y = 0; y < count; ++y)
        to_grey(rows[y], std::span(grey + (y * width), width));
      rows = {grey, width};
    }
    std::uint8_t* const mixed = scratch + (kBand * 3 * width);
    // The CPU does not foresee the reads of so many rows.
    constexpr std::int64_t kPiece = 2 * kTensorAlignment;
    for (std::int64_t at = 0, length = width * channels_; at < length; at += kPiece) {
      for (std::int64_t y = 0; y < count && at + (2 * kPiece) <= length; ++y) {
        __builtin_prefetch(rows[y] + at + kPiece);
        __builtin_prefetch(rows[y] + at + kPiece + kTensorAlignment);
      }
      transpose_bytes({rows.data + at, rows.stride}, count, std::min(kPiece, length - at),
                      {scratch + (at * kBand), kBand});
    }
    INGOT_DISPATCH(mix_lines)(across().windows, scratch, kBand * channels_, mixed);
    transpose_bytes({mixed, kBand}, across().count() * channels_, count, {target, pitch_});
  }

  FitPicture op_;
  std::array<PictureAxis, 2> axes_;
  std::int64_t channels_;
  /// Of the rows once they are resized across.
  std::int64_t pitch_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_fit_picture(const KernelRequest& request) {
  return std::make_unique<FitPictureKernel>(*request.op.as<FitPicture>(), request.input_shape(0),
                                            request.output_shape().back());
}

}  // namespace ingot
#endif
