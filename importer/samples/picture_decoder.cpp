#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
// libjpeg's headers need <cstdio> first.
#include <jpeglib.h>
// This one needs the one above.
#include <jerror.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "importer/samples/picture.h"
#include "importer/samples/picture_format.h"
#include "importer/samples/picture_libraries.h"

namespace ingot {
namespace {

/// Both libraries report a failure by a long jump, which this turns into an Error.
class JumpTarget {
 public:
  /// `work` must hold nothing that has a destructor while it calls the library.
  void run(const std::function<void()>& work) {
    if (setjmp(position_) != 0) invalid("the picture cannot be decoded: {}", printable(cause_));
    work();
  }

  [[noreturn]] void fail(const char* cause) {
    cause_ = cause;
    std::longjmp(position_, 1);
  }

 private:
  std::jmp_buf position_{};
  std::string cause_;
};

/// JPEG files hold the inks inverted, so that 255 is none.
Tensor cmyk_to_rgb(const Tensor& cmyk) {
  Tensor rgb = allocate_picture(size_of(cmyk), 3);
  const std::span<const std::uint8_t> inks = cmyk.bits<std::uint8_t>();
  std::uint8_t* target = rgb.mutable_bits<std::uint8_t>().data();
  for (std::size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      *target++ = ((inks[pixel + channel] * inks[pixel + 3]) + 127) / 255;
    }
  }
  return rgb;
}

class JpegDecoder {
 public:
  JpegDecoder() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = &jump_;
    errors_.error_exit = fail;
    // Missing data is only a warning to libjpeg, which fills in grey.
    errors_.emit_message = [](j_common_ptr state, int /*level*/) {
      const int code = state->err->msg_code;
      if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER) fail(state);
    };
    progress_.progress_monitor = limit_scans;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }

  Tensor decode(std::span<const std::uint8_t> file) {
    jump_.run([&] {
      jpeg_create_decompress(&state_);
      state_.progress = &progress_;
      jpeg_mem_src(&state_, file.data(), file.size());
      jpeg_save_markers(&state_, JPEG_APP0 + 1, UINT16_MAX);
      jpeg_read_header(&state_, TRUE);
    });
    const bool is_cmyk = state_.num_components == 4;
    state_.out_color_space = is_cmyk ? JCS_CMYK : JCS_RGB;
    Tensor picture = allocate_picture({state_.image_height, state_.image_width}, is_cmyk ? 4 : 3);
    const std::size_t row_size = picture.size() / state_.image_height;
    std::uint8_t* pixels = picture.mutable_bits<std::uint8_t>().data();
    jump_.run([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        JSAMPROW row = pixels + (state_.output_scanline * row_size);
        jpeg_read_scanlines(&state_, &row, 1);
      }
    });
    return upright(is_cmyk ? cmyk_to_rgb(picture) : picture, exif());
  }

 private:
  static void fail(j_common_ptr state) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    state->err->format_message(state, message.data());
    static_cast<JumpTarget*>(state->client_data)->fail(message.data());
  }

  /// A progressive file has about ten. Each is a pass over the picture, and can take a few bytes.
  static void limit_scans(j_common_ptr state) {
    constexpr int kMaxScans = 100;
    if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number <= kMaxScans) return;
    static_cast<JumpTarget*>(state->client_data)->fail("it has too many progressive scans");
  }

  std::span<const std::uint8_t> exif() const {
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      if (const auto block = without_exif_prefix({marker->data, marker->data_length}))
        return *block;
    }
    return {};
  }

  JumpTarget jump_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct state_{};
};

class PngDecoder {
 public:
  PngDecoder() = default;
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&state_, &info_, nullptr); }

  Tensor decode(std::span<const std::uint8_t> file) {
    unread_ = file;
    jump_.run([&] {
      state_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &jump_, fail,
                                      [](png_structp /*state*/, png_const_charp /*warning*/) {});
      info_ = png_create_info_struct(state_);
      if (info_ == nullptr) jump_.fail("out of memory");
      png_set_read_fn(state_, &unread_, read);
      png_read_info(state_, info_);
      png_set_expand(state_);
      png_set_strip_16(state_);
      png_set_strip_alpha(state_);
      png_set_gray_to_rgb(state_);
      png_set_interlace_handling(state_);
      png_read_update_info(state_, info_);
    });
    const ImageSize size{png_get_image_height(state_, info_), png_get_image_width(state_, info_)};
    Tensor picture = allocate_picture(size, 3);
    std::vector<png_bytep> rows;
    for (std::int64_t y = 0; y < size.height; ++y) {
      rows.push_back(&picture.mutable_bits<std::uint8_t>()[y * size.width * 3]);
    }
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    jump_.run([&] {
      png_read_image(state_, rows.data());
      png_read_end(state_, info_);
      png_get_eXIf_1(state_, info_, &exif_size, &exif);
    });
    return upright(picture, {exif, exif_size});
  }

 private:
  static void fail(png_structp state, png_const_charp cause) {
    static_cast<JumpTarget*>(png_get_error_ptr(state))->fail(cause);
  }

  static void read(png_structp state, png_bytep target, std::size_t size) {
    auto& unread = *static_cast<std::span<const std::uint8_t>*>(png_get_io_ptr(state));
    if (size > unread.size()) png_error(state, "the file is truncated");
    std::ranges::copy(unread.first(size), target);
    unread = unread.subspan(size);
  }

  JumpTarget jump_;
  std::span<const std::uint8_t> unread_;
  png_structp state_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

Tensor decode_picture(const SharedBytes& file) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(file.bytes.data()),
                        file.bytes.size());
  const PictureFormat format = picture_format(file.text());
  if (format == PictureFormat::Jpeg) return JpegDecoder().decode(bytes);
  if (format == PictureFormat::Png) return PngDecoder().decode(bytes);
  if (format == PictureFormat::Webp) return decode_webp(bytes);
  if (format == PictureFormat::Tiff) return decode_tiff(bytes);
  if (format == PictureFormat::Bmp) return decode_bmp(bytes);
  refuse_file(file, "a JPEG, PNG, WebP, TIFF or BMP picture");
}

}  // namespace ingot
