// Arguments of the form NAME=VALUE.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// Splits each NAME=VALUE at its first "=". Raises Invalid, naming the flag, if there is none.
std::vector<std::pair<std::string, std::string>> split_pairs(
    std::string_view flag, const std::vector<std::string>& arguments);

/// The same, but raises Invalid for a name that repeats.
std::map<std::string, std::string> split_settings(std::string_view flag,
                                                  const std::vector<std::string>& arguments);

}  // namespace ingot
