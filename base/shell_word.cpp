#include "base/shell_word.h"

#include <algorithm>

#include "base/text.h"

namespace ingot {
namespace {

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') ||
         std::string_view("_-+./:,@").find(letter) != std::string_view::npos;
}

}  // namespace

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  // Only $'...' can spell out a control character. A backtick would seem to end the command.
  const bool has_escapes = printable(text) != text || text.find('`') != std::string_view::npos;
  std::string word = has_escapes ? "$'" : "'";
  for (const char letter : text) {
    if (has_escapes && !is_plain(letter)) {
      word += formatted("\\{:03o}", static_cast<unsigned char>(letter));
    } else if (letter == '\'') {
      word += R"('\'')";
    } else {
      word += letter;
    }
  }
  return word + "'";
}

std::string shell_path(const std::filesystem::path& path) {
  return shell_word((path.native().starts_with('-') ? "./" : "") + path.native());
}

}  // namespace ingot
