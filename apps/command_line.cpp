#include "apps/command_line.h"

#include <CLI/CLI.hpp>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "apps/interruption.h"
#include "runtime/version.h"

namespace ingot::cli {
namespace {

struct Failure {
  ExitStatus status;
  std::string message;
};

Failure fault(std::string_view cause) {
  return {ExitStatus::Fault, formatted("a fault in Ingot itself, please report it: {}", cause)};
}

/// Describes the exception that is being handled.
Failure current_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::Internal ? fault(error.what())
                                               : Failure{ExitStatus::Refused, error.what()};
  } catch (const Stopped&) {
    return {ExitStatus::Refused, time_limit_message()};
  } catch (const CLI::ParseError& error) {
    return {ExitStatus::Refused, formatted("{}; see --help", error.what())};
  } catch (const std::filesystem::filesystem_error& error) {
    return {ExitStatus::Refused,
            formatted("{}: {}", quote(error.path1().string()), error.code().message())};
  } catch (const std::bad_alloc&) {
    return {ExitStatus::Refused, "there is not enough memory"};
  } catch (const std::exception& error) {
    return fault(error.what());
  } catch (...) {
    return fault("an unknown exception");
  }
}

std::string json_string(std::string_view text) {
  std::ostringstream stream;
  stream << std::quoted(printable(text));
  return stream.str();
}

void add_option(CLI::App& app, const Option& option) {
  const std::string flag(option.flag);
  const std::string help(option.help);
  CLI::Option* added = nullptr;
  if (option.arity == OptionArity::Switch) {
    added = app.add_flag_function(
        flag, [&option](std::int64_t count) { option.set({count > 0}); }, help);
  } else {
    const auto set = [&option](const CLI::results_t& texts) {
      Given::List values;
      for (const std::string& text : texts) values.push_back({text});
      option.set(option.arity == OptionArity::Repeated ? Given{values} : values.front());
      return true;
    };
    added = app.add_option(flag, set, help)->type_name(std::string(option.form));
    if (option.arity == OptionArity::Repeated) added->take_all();
    if (option.extras.takes_several) added->expected(1, -1)->allow_extra_args();
  }
  added->required(option.extras.is_required);
  if (!option.extras.group.empty()) added->group(std::string(option.extras.group));
}

void describe(CLI::App& app, const Command& command) {
  app.footer("Example: " + join(command.help.examples, "\n         "));
  if (!command.options) return;
  for (const Option& option : command.options->all()) add_option(app, option);
  const auto list_options = [&command] {
    std::cout << command.options->describe();
    throw CLI::Success();
  };
  // For `make reference`, so the help leaves it out.
  app.add_flag_callback("--describe-options", list_options)->trigger_on_parse()->group("");
}

ExitStatus parse_and_run(const Command& program, const std::vector<Command>& commands,
                         std::span<char*> arguments) {
  constexpr std::size_t kFlagColumnWidth = 34;
  constexpr float kShortFlagColumnWidth = 6.5F;
  CLI::App app(program.help.purpose, program.help.name);
  app.get_formatter()->column_width(kFlagColumnWidth);
  app.get_formatter()->long_option_alignment_ratio(kShortFlagColumnWidth / kFlagColumnWidth);
  app.get_formatter()->enable_footer_formatting(false);
  for (const Command& it : commands)
    describe(*app.add_subcommand(it.help.name, it.help.purpose), it);
  app.require_subcommand(0, 1);
  describe(app, program);
  app.set_version_flag("--version", formatted("{} {} (oneDNN {})", program.help.name,
                                              ingot_version(), onednn_version()));
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Done;
  }
  for (const Command& it : commands) {
    if (app.got_subcommand(it.help.name)) return it.work();
  }
  require(program.work != nullptr, "a command is needed; see --help");
  return program.work();
}

}  // namespace

int run_program(const Command& program, const std::vector<Command>& commands,
                std::span<char*> arguments) {
  try {
    remove_temporaries_when_interrupted();
    const ExitStatus status = parse_and_run(program, commands, arguments);
    flush_output();
    return static_cast<int>(status);
  } catch (...) {
    const Failure failure = current_failure();
    print_remark("error", failure.message);
    // The flags may not have been parsed.
    if (std::ranges::count(arguments, std::string_view("--json")) > 0) {
      std::cout << formatted("{{\"error\": {}}}\n", json_string(failure.message));
    }
    return static_cast<int>(failure.status);
  }
}

}  // namespace ingot::cli
