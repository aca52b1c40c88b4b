#include "importer/samples/picture_libraries.h"

#include <leptonica/allheaders.h>
#include <tiffio.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include <cstdarg>

#include "base/error.h"
#include "importer/samples/memory_file.h"

namespace ingot {
namespace {

/// The libraries give a word for each pixel. These are the bits at which its colours start.
Tensor from_words(const std::uint32_t* words, Tensor picture, std::array<unsigned, 3> shifts) {
  std::uint8_t* target = picture.mutable_bits<std::uint8_t>().data();
  for (const std::uint32_t word : std::span(words, picture.size() / 3)) {
    for (const unsigned shift : shifts) *target++ = word >> shift;
  }
  return picture;
}

template <class T, class Free>
std::unique_ptr<T, Free> owning(T* pointer, Free free) {
  return {pointer, free};
}

std::span<const std::uint8_t> webp_exif(const WebPDemuxer* chunks) {
  WebPChunkIterator chunk{};
  if (chunks == nullptr || WebPDemuxGetChunk(chunks, "EXIF", 1, &chunk) == 0) return {};
  const std::span block(chunk.chunk.bytes, chunk.chunk.size);
  WebPDemuxReleaseChunkIterator(&chunk);
  // Some writers keep JPEG's prefix.
  return without_exif_prefix(block).value_or(block);
}

int keep_first_tiff_message(TIFF* /*tiff*/, void* cause, const char* /*module*/, const char* format,
                            va_list arguments) {
  std::array<char, 256> text{};
  if (cause != nullptr && static_cast<std::string*>(cause)->empty() &&
      std::vsnprintf(text.data(), text.size(), format, arguments) > 0) {
    *static_cast<std::string*>(cause) = text.data();
  }
  return 1;
}

auto open_tiff(MemoryFile& file, std::string& cause) {
  const auto options = owning(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_tiff_message, &cause);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_first_tiff_message, nullptr);
  return owning(
      TIFFClientOpenExt(
          "TIFF", "rm", &file,
          [](thandle_t it, void* to, tmsize_t size) -> tmsize_t {
            return MemoryFile::read(to, size, it);
          },
          [](thandle_t /*it*/, void* /*from*/, tmsize_t /*size*/) -> tmsize_t { return 0; },
          [](thandle_t it, toff_t offset, int whence) -> toff_t {
            return MemoryFile::seek(static_cast<std::int64_t>(offset), whence, it);
          },
          [](thandle_t /*it*/) { return 0; },
          [](thandle_t it) -> toff_t { return MemoryFile::length(it); }, nullptr, nullptr,
          options.get()),
      TIFFClose);
}

}  // namespace

Tensor decode_webp(std::span<const std::uint8_t> file) {
  WebPBitstreamFeatures features{};
  require(WebPGetFeatures(file.data(), file.size(), &features) == VP8_STATUS_OK,
          "the picture cannot be decoded: its WebP header is damaged");
  require(features.has_animation == 0, "it is an animation; save one of its frames");
  Tensor picture = allocate_picture({features.height, features.width}, 3);
  require(WebPDecodeRGBInto(file.data(), file.size(), picture.mutable_bits<std::uint8_t>().data(),
                            picture.byte_size(), 3 * features.width) != nullptr,
          "the picture cannot be decoded: its WebP data is damaged or truncated");
  const WebPData data{file.data(), file.size()};
  return upright(picture, webp_exif(owning(WebPDemux(&data), WebPDemuxDelete).get()));
}

Tensor decode_tiff(std::span<const std::uint8_t> file) {
  MemoryFile memory{std::as_bytes(file)};
  std::string cause;
  const auto tiff = open_tiff(memory, cause);
  require(tiff != nullptr, "the picture cannot be decoded: {}", printable(cause));
  // libtiff would multiply the colours by an alpha that they have not been multiplied by.
  std::uint16_t extras = 0;
  std::uint16_t* kinds = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) != 0 && extras > 0)
    kinds[0] = EXTRASAMPLE_ASSOCALPHA;
  TIFFRGBAImage state{};
  std::array<char, 1024> refusal{};
  require(TIFFRGBAImageBegin(&state, tiff.get(), /*stop=*/1, refusal.data()) != 0,
          "the picture cannot be decoded: {}", printable(refusal.data()));
  const auto end = owning(&state, TIFFRGBAImageEnd);
  Tensor picture = allocate_picture({state.height, state.width}, 3);
  // libtiff would only flip, where a picture may have to be turned.
  state.req_orientation = state.orientation;
  std::vector<std::uint32_t> words(std::size_t{state.height} * state.width);
  require(TIFFRGBAImageGet(&state, words.data(), state.width, state.height) != 0,
          "the picture cannot be decoded: {}", printable(cause));
  // A TIFF file has the form of an EXIF block.
  return upright(from_words(words.data(), std::move(picture), {0, 8, 16}), file);
}

Tensor decode_bmp(std::span<const std::uint8_t> file) {
  [[maybe_unused]] static const int silenced = setMsgSeverity(L_SEVERITY_NONE);
  const auto destroy = [](PIX* it) { pixDestroy(&it); };
  const auto stored = owning(pixReadMemBmp(file.data(), file.size()), destroy);
  require(stored != nullptr,
          "the picture cannot be decoded: it is a damaged or compressed BMP file");
  Tensor picture = allocate_picture({pixGetHeight(stored.get()), pixGetWidth(stored.get())}, 3);
  const auto colours = owning(pixConvertTo32(stored.get()), destroy);
  require(colours != nullptr, "the picture cannot be decoded: its BMP colours are damaged");
  return from_words(pixGetData(colours.get()), std::move(picture), {24, 16, 8});
}

}  // namespace ingot
