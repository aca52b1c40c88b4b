#include "importer/samples/text_file.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/file_kind.h"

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

const utf8proc_uint8_t* units_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

void require_utf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(units_of(rest), std::ssize(rest), &code);
    if (length < 0) {
      invalid("line {} has the byte {}, which is no UTF-8; save it as UTF-8",
              std::ranges::count(text.substr(0, text.size() - rest.size()), '\n') + 1,
              printable(rest.substr(0, 1)));
    }
    rest.remove_prefix(length);
  }
}

std::string mapped(std::string_view text, utf8proc_option_t options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(units_of(text), std::ssize(text), &result, options);
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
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
  require_utf8(text);
  return text;
}

std::string composed(std::string_view text) { return mapped(text, UTF8PROC_COMPOSE); }

std::string case_folded(std::string_view text) { return mapped(composed(text), UTF8PROC_CASEFOLD); }

}  // namespace ingot
