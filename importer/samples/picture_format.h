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
  Other,  ///< A picture that Ingot cannot decode.
};

PictureFormat picture_format(std::string_view bytes);

/// None too if the file cannot be read.
PictureFormat picture_format_of_file(const std::filesystem::path& path);

/// Whether it is named as a JPEG or PNG file.
bool has_picture_ending(const std::filesystem::path& path);

}  // namespace ingot
