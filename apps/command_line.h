// Turns declared options into a program's commands, flags and help. Only this knows CLI11.
#pragma once

#include <span>

#include "apps/console.h"
#include "apps/limits.h"

namespace ingot::cli {

struct CommandHelp {
  std::string name;
  std::string purpose;
  /// Whole command lines.
  std::vector<std::string> examples;
};

struct Command {
  CommandHelp help;
  /// These two are empty for a program that has commands.
  std::shared_ptr<const OptionList> options;
  std::function<ExitStatus()> work;
};

/// The work runs under the limits that the user set.
template <class Request>
Command command(CommandHelp help, ExitStatus (*work)(const Request&, const CommonOptions&)) {
  const auto declared = std::make_shared<Declared<Arguments<Request>>>();
  return {std::move(help), {declared, &declared->options}, [declared, work] {
            const LimitScope limits(declared->fields.common);
            return work(declared->fields.request, declared->fields.common);
          }};
}

/// Parses the arguments, and does the work of the command that they name, or else the program's
/// own. Turns any exception into a message and an exit status, and under `--json` an object too.
int run_program(const Command& program, const std::vector<Command>& commands,
                std::span<char*> arguments);

}  // namespace ingot::cli
