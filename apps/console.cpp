#include "apps/console.h"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "apps/table.h"
#include "base/error.h"

namespace ingot::cli {

void flush_output() {
  if (!std::cout.flush()) raise_error(ErrorKind::File, "cannot write to standard output");
}

void print_remark(std::string_view kind, std::string_view message) {
  constexpr std::string_view kEraseLine = "\r\033[K";
  const std::string line = formatted("{}: {}\n", kind, printable(message));
  std::cerr << (::isatty(STDERR_FILENO) != 0 ? std::string(kEraseLine) + fitted(line) : line);
}

void print_now(std::string_view text) {
  std::signal(SIGPIPE, SIG_IGN);
  std::cout << text;
  flush_output();
}

}  // namespace ingot::cli
