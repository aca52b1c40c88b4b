#include "apps/ingot/progress.h"

#include <unistd.h>

#include <cstdint>
#include <indicators/progress_bar.hpp>
#include <iostream>

#include "apps/console.h"
#include "apps/limits.h"

namespace ingot::cli {

namespace {

Progress stage_lines() {
  constexpr std::chrono::seconds kLong{20};
  return [kLong, start = std::chrono::steady_clock::now(), shown = std::make_shared<std::string>()](
             std::string_view activity, std::size_t done, std::size_t total) {
    if (done >= total || activity == *shown || std::chrono::steady_clock::now() - start < kLong)
      return;
    print_remark("stage", *shown = activity);
  };
}

Progress bars() {
  namespace option = indicators::option;
  constexpr std::size_t kBarWidth = 40;
  constexpr std::size_t kFull = 100;
  const auto bar = std::make_shared<indicators::ProgressBar>(
      option::BarWidth{kBarWidth}, option::ShowPercentage{true}, option::Stream{std::cerr});
  return [bar](std::string_view activity, std::size_t done, std::size_t total) {
    const std::size_t percent = kFull * done / total;
    if (percent >= kFull) {
      std::cerr << "\r\033[K";
    } else if (percent != bar->current() || done == 0) {
      std::cerr << "\r\033[K";
      bar->set_option(option::PrefixText{std::string(activity) + " "});
      bar->set_progress(percent);
    }
  };
}

}  // namespace

Progress terminal_progress() {
  return [show = ::isatty(STDERR_FILENO) != 0 ? bars() : stage_lines()](
             std::string_view activity, std::size_t done, std::size_t total) {
    enter_stage(activity);
    show(activity, done, total);
  };
}

}  // namespace ingot::cli
