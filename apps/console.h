// What both programs share: the flags of every command, the streams and the exit status.
#pragma once

#include <filesystem>

#include "apps/limits.h"
#include "ir/registry.h"
#include "ir/settings.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace ingot::cli {

enum class ExitStatus {
  Done = 0,
  CheckFailed = 1,
  Refused = 2,  ///< Bad usage, bad input or unsupported.
  Fault = 3,
};

struct CommonFlags {
  bool json = false;
  int threads = 0;
  std::vector<std::string> plugins;
  LimitFlags limits;

  void add_to(CLI::App& command);

  /// Ingot's operators, and those of the plugins.
  Registry registry() const;
};

/// Call it before adding subcommands, which inherit the layout.
void align_help(CLI::App& program);

/// Ends the help with these command lines, unbroken.
void add_examples(CLI::App& command, const std::vector<std::string>& examples);

/// Adds a flag whose value must not be empty, so that an unset shell variable does not pass for an
/// absent flag.
CLI::Option* add_text(CLI::App& command, const std::string& flag, const std::string& form,
                      std::string& value, const std::string& help);

/// Adds a flag that takes one value each time that it is given.
void add_repeated(CLI::App& command, const std::string& flag, const std::string& form,
                  std::vector<std::string>& values, const std::string& help);

/// Writes one line to standard error, and takes the place of a progress bar that stands there.
/// Only on a terminal is a long line broken: in a log, it stays one to search for.
void print_remark(std::string_view kind, std::string_view message);

/// Writes to standard output, and raises File unless all of it has arrived. From here on a closed
/// pipe is such an error too, and no longer ends the program with its temporary files in place.
void print_now(std::string_view text);

/// The text as a JSON string, with what is not printable spelled out.
std::string json_string(std::string_view text);

/// Adds `--version`, parses the arguments and calls `work`. Turns any exception into a message and
/// an exit status, and under `--json` into an object too.
int run_program(CLI::App& program, std::span<char*> arguments,
                const std::function<ExitStatus()>& work);

}  // namespace ingot::cli
