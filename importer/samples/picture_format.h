// Tells pictures by their first bytes, since their names often mislead.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace ingot {

enum class PictureFormat : std::uint8_t {
  None,
  Jpeg,
  Png,
  Webp,
  Tiff,
  Bmp,
  Other,  ///< A picture that Ingot cannot decode.
};

PictureFormat picture_format(std::string_view bytes);

/// None too if the file cannot be read. A camera's raw file is Other, though it starts as a TIFF.
PictureFormat picture_format_of_file(const std::filesystem::path& path);

/// Whether it is named as a picture that Ingot decodes.
bool has_picture_ending(const std::filesystem::path& path);

}  // namespace ingot
