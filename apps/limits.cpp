#include "apps/limits.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <csignal>

#include "apps/console.h"
#include "ir/limits.h"

namespace ingot::cli {
namespace {

constexpr unsigned kGraceSeconds = 1;

/// The number at the start of the text, and what follows it. The number is 0 if there is none.
std::pair<double, std::string> split_unit(const std::string& text) {
  double number = 0;
  const char* last = text.data() + text.size();
  const char* unit = std::from_chars(text.data(), last, number).ptr;
  return {number, CLI::detail::to_lower(CLI::detail::trim_copy(std::string(unit, last)))};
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

std::uint64_t parse_size(const std::string& text) {
  const auto [number, unit] = split_unit(text);
  const double bytes = std::round(number * bytes_in(unit));
  require(bytes >= 1 && bytes < 0x1p63, "--max-memory takes a size such as 500MB or 16GiB, not {}",
          quote(text));
  return static_cast<std::uint64_t>(bytes);
}

std::chrono::nanoseconds parse_seconds(const std::string& text) {
  const auto [seconds, unit] = split_unit(text);
  require(seconds > 0 && (unit.empty() || unit == "s"),
          "--time-limit takes a positive number of seconds, not {}", quote(text));
  return time_limit_of_seconds(seconds);
}

volatile std::sig_atomic_t reports_in_json = 0;

void write_all(int descriptor, std::initializer_list<std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    if (::write(descriptor, piece.data(), piece.size()) < 0) return;
  }
}

/// A signal handler, so it formats nothing.
void exit_late(int /*signal*/) {
  write_all(STDERR_FILENO, {"error: ", kTimeLimitMessage, "\n"});
  if (reports_in_json != 0)
    write_all(STDOUT_FILENO, {R"({"error": ")", kTimeLimitMessage, "\"}\n"});
  ::_exit(static_cast<int>(ExitStatus::Refused));
}

}  // namespace

void LimitFlags::add_to(CLI::App& command) {
  command
      .add_option_function<std::string>(
          "--max-memory", [this](const std::string& text) { max_memory = parse_size(text); },
          "The most that tensors may take (default: 4GB each)")
      ->type_name("SIZE");
  command
      .add_option_function<std::string>(
          "--time-limit", [this](const std::string& text) { time_limit = parse_seconds(text); },
          "Give up after this long")
      ->type_name("SECONDS");
}

LimitScope::LimitScope(const LimitFlags& flags, bool json) {
  set_max_memory(flags.max_memory);
  if (!flags.time_limit) return;
  stop_.emplace(StopConditions{.time_limit = flags.time_limit});
  reports_in_json = json ? 1 : 0;
  std::signal(SIGALRM, exit_late);
  ::alarm(std::chrono::ceil<std::chrono::seconds>(*flags.time_limit).count() + kGraceSeconds);
}

LimitScope::~LimitScope() {
  if (stop_) ::alarm(0);
}

}  // namespace ingot::cli
