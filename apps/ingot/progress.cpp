#include "apps/ingot/progress.h"

#include <unistd.h>

#include <cstdint>
#include <indicators/progress_bar.hpp>
#include <iostream>

namespace ingot::cli {

Progress terminal_progress() {
  if (::isatty(STDERR_FILENO) == 0) return JobContext().progress;
  namespace option = indicators::option;
  constexpr std::size_t kBarWidth = 40;
  constexpr std::size_t kFull = 100;
  const auto bar = std::make_shared<indicators::ProgressBar>(
      option::BarWidth{kBarWidth}, option::ShowPercentage{true}, option::Stream{std::cerr});
  return [bar](std::string_view activity, std::size_t done, std::size_t total) {
    const std::size_t percent = kFull * done / total;
    if (percent >= kFull) {
      std::cerr << "\r\033[K";
    } else if (percent != bar->current()) {
      bar->set_option(option::PrefixText{std::string(activity) + " "});
      bar->set_progress(percent);
    }
  };
}

}  // namespace ingot::cli
