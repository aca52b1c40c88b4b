#include "importer/samples/picture_format.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file_kind.h"

namespace ingot {
namespace {

struct Mark {
  std::size_t offset;
  std::string_view bytes;
  PictureFormat format = PictureFormat::Other;
};

constexpr auto kPictureMarks = std::to_array<Mark>({
    {0, "\xff\xd8", PictureFormat::Jpeg},
    {0, "\x89PNG", PictureFormat::Png},
    {8, "WEBP", PictureFormat::Webp},
    {0, {"II*\0", 4}, PictureFormat::Tiff},
    {0, {"MM\0*", 4}, PictureFormat::Tiff},
    {0, "GIF8"},
    {4, "ftyp"},          // HEIF and AVIF
    {4, "jP  "},          // JPEG 2000
    {0, "\xff\x4f\xff"},  // The same without its container
    {4, "JXL "},          // JPEG XL
    {0, "\xff\x0a"},      // The same without its container
    {0, "P5"},            // PGM
    {0, "P6"},            // PPM
    {0, "8BPS"},          // Photoshop
    {0, "qoif"},
    {0, {"\0\0\1\0", 4}},  // ICO
    {128, "DICM"},
});

bool has_one_of(const std::filesystem::path& path, std::initializer_list<const char*> endings) {
  return std::ranges::any_of(endings, [&](const char* ending) { return has_ending(path, ending); });
}

}  // namespace

PictureFormat picture_format(std::string_view bytes) {
  // Text may start with "BM" too, but has no zeros where a bitmap gives its header's size.
  constexpr std::size_t kBmpZerosAt = 15;
  if (bytes.starts_with("BM") && bytes.size() > kBmpZerosAt && bytes[kBmpZerosAt] == 0)
    return PictureFormat::Bmp;
  const auto* found = std::ranges::find_if(kPictureMarks, [&](const Mark& mark) {
    return mark.offset < bytes.size() && bytes.substr(mark.offset).starts_with(mark.bytes);
  });
  return found != kPictureMarks.end() ? found->format : PictureFormat::None;
}

PictureFormat picture_format_of_file(const std::filesystem::path& path) {
  try {
    const PictureFormat format = picture_format(read_file(path, 0, kTellsTheKind).text());
    const bool is_raw =
        format == PictureFormat::Tiff &&
        has_one_of(path, {".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".sr2", ".srw", ".3fr"});
    return is_raw ? PictureFormat::Other : format;
  } catch (const Error&) {
    return PictureFormat::None;
  }
}

bool has_picture_ending(const std::filesystem::path& path) {
  return has_one_of(path,
                    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp"});
}

}  // namespace ingot
