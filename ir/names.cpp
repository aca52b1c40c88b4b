#include "ir/names.h"

#include <cctype>

namespace ingot {

bool mentions(std::string name, std::string_view word) {
  for (char& letter : name) letter = std::tolower(static_cast<unsigned char>(letter));
  return name.find(word) != std::string::npos;
}

}  // namespace ingot
