#include "ir/settings.h"

#include "ir/error.h"

namespace ingot {

std::vector<std::pair<std::string, std::string>> split_pairs(
    std::string_view flag, const std::vector<std::string>& arguments) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& argument : arguments) {
    const std::size_t sign = argument.find('=');
    require(sign != std::string::npos, "{} takes a name, '=' and a value, but got {}", flag,
            quote(argument));
    pairs.emplace_back(argument.substr(0, sign), argument.substr(sign + 1));
  }
  return pairs;
}

std::map<std::string, std::string> split_settings(std::string_view flag,
                                                  const std::vector<std::string>& arguments) {
  std::map<std::string, std::string> settings;
  for (const auto& [name, value] : split_pairs(flag, arguments)) {
    require(settings.emplace(name, value).second, "{} names {} twice", flag, quote(name));
  }
  return settings;
}

}  // namespace ingot
