#include "importer/samples/text_file.h"

#include "ir/error.h"
#include "ir/file_kind.h"

namespace ingot {
namespace {

std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  constexpr std::string_view kBroken = "its UTF-16 text is damaged";
  require(bytes.size() % 2 == 0, "{}", kBroken);
  std::u16string units;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    const auto byte = [&](bool is_second) {
      return static_cast<std::uint8_t>(bytes[i + is_second]);
    };
    units += static_cast<char16_t>((byte(!is_big_endian) << 8U) | byte(is_big_endian));
  }
  try {
    // Paths are the standard library's one converter that is not deprecated.
    return std::filesystem::path(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    invalid("{}", kBroken);
  }
}

}  // namespace

std::string decode_text(const SharedBytes& file, std::string_view expected) {
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  const std::string_view bytes = file.text();
  const bool is_big_endian = bytes.starts_with("\xfe\xff");
  std::string text = is_big_endian || bytes.starts_with("\xff\xfe")
                         ? from_utf16(bytes, is_big_endian)
                         : std::string(bytes);
  if (text.find('\0') != std::string::npos || is_git_lfs_pointer(file)) {
    refuse_file(file, expected, "; save it as UTF-8 text");
  }
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  return text;
}

}  // namespace ingot
