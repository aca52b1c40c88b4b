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
};

constexpr auto kOtherFormats = std::to_array<Mark>({
    {8, "WEBP"},
    {0, "GIF8"},
    {0, "BM"},
    {0, "II*"},           // TIFF, and most raw files of cameras
    {0, {"MM\0*", 4}},    // The same in the other byte order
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

}  // namespace

PictureFormat picture_format(std::string_view bytes) {
  if (bytes.starts_with("\xff\xd8")) return PictureFormat::Jpeg;
  if (bytes.starts_with("\x89PNG")) return PictureFormat::Png;
  const bool is_other = std::ranges::any_of(kOtherFormats, [&](const Mark& mark) {
    return mark.offset < bytes.size() && bytes.substr(mark.offset).starts_with(mark.bytes);
  });
  return is_other ? PictureFormat::Other : PictureFormat::None;
}

PictureFormat picture_format_of_file(const std::filesystem::path& path) {
  try {
    return picture_format(read_file(path, 0, kTellsTheKind).text());
  } catch (const Error&) {
    return PictureFormat::None;
  }
}

bool has_picture_ending(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{".jpg", ".jpeg", ".jpe", ".jfif", ".png"},
                             [&](const char* ending) { return has_ending(path, ending); });
}

}  // namespace ingot
