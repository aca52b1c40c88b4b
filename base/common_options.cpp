#include "base/common_options.h"

#include <cmath>

namespace ingot {
namespace {

/// The number at the start of the text, which is 0 if there is none, and the rest in lower case.
std::pair<double, std::string> split_unit(const std::string& text) {
  double number = 0;
  const char* last = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), last, number).ptr, last);
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char it) { return std::tolower(it); });
  return {number, unit};
}

/// 0 for a unit that is not known.
double bytes_in(std::string unit) {
  if (unit.ends_with('b')) unit.pop_back();
  if (unit.empty()) return 1;
  const std::size_t place = std::string_view("kmgt").find(unit.front());
  const std::string ending = unit.substr(1);
  if (place == std::string_view::npos || !(ending.empty() || ending == "i")) return 0;
  return std::pow(ending.empty() ? 1000 : 1024, place + 1);
}

}  // namespace

ByteCount OptionType<ByteCount>::read(const Given& given) {
  const auto [number, unit] = split_unit(given.text());
  const double bytes = std::round(number * bytes_in(unit));
  require(bytes >= 1 && bytes < 0x1p63, "it takes a size such as 500MB or 16GiB, not {}",
          quote(given.text()));
  return {static_cast<std::uint64_t>(bytes)};
}

std::chrono::nanoseconds OptionType<std::chrono::nanoseconds>::read(const Given& given) {
  using Seconds = std::chrono::duration<double>;
  if (!std::holds_alternative<std::string>(given.value)) {
    return time_limit_of(Seconds(given.number<double>()));
  }
  const auto [seconds, unit] = split_unit(given.text());
  require(unit.empty() || unit == "s", "{} is not a number of seconds", quote(given.text()));
  return time_limit_of(Seconds(seconds));
}

}  // namespace ingot
