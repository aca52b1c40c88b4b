#include "apps/console.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "apps/interruption.h"
#include "apps/table.h"
#include "runtime/plugin.h"
#include "runtime/version.h"

namespace ingot::cli {
namespace {

/// Far more than any machine gains from, and few enough that they can all be started.
constexpr int kMaxThreads = 1024;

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
    return {ExitStatus::Refused, std::string(kTimeLimitMessage)};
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

void flush_output() {
  if (!std::cout.flush()) raise_error(ErrorKind::File, "cannot write to standard output");
}

ExitStatus parse_and_run(CLI::App& program, std::span<char*> arguments,
                         const std::function<ExitStatus()>& work) {
  try {
    program.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    program.exit(request);
    return ExitStatus::Done;
  }
  return work();
}

}  // namespace

void CommonFlags::add_to(CLI::App& command) {
  command.add_option("--threads", threads, "Threads to compute on (default: one for each CPU)")
      ->check(CLI::Range(0, kMaxThreads).description(""))
      ->type_name("N");
  add_repeated(command, "--plugin", "LIB.so", plugins, "Load custom operators from a library");
  limits.add_to(command);
  command.add_flag("--json", json, "Print the result as one JSON object");
}

Registry CommonFlags::registry() const {
  Registry operators = Registry::builtin();
  for (const std::string& plugin : plugins) load_plugin(plugin, operators);
  return operators;
}

void align_help(CLI::App& program) {
  constexpr std::size_t kFlagColumnWidth = 34;
  constexpr float kShortFlagColumnWidth = 6.5F;
  program.get_formatter()->column_width(kFlagColumnWidth);
  program.get_formatter()->long_option_alignment_ratio(kShortFlagColumnWidth / kFlagColumnWidth);
  program.get_formatter()->enable_footer_formatting(false);
}

void add_examples(CLI::App& command, const std::vector<std::string>& examples) {
  command.footer("Example: " + join(examples, "\n         "));
}

CLI::Option* add_text(CLI::App& command, const std::string& flag, const std::string& form,
                      std::string& value, const std::string& help) {
  const auto is_given = [](const std::string& given) {
    return std::string(given.empty() ? "the value is empty" : "");
  };
  return command.add_option(flag, value, help)->type_name(form)->check(is_given);
}

void add_repeated(CLI::App& command, const std::string& flag, const std::string& form,
                  std::vector<std::string>& values, const std::string& help) {
  command
      .add_option(
          flag,
          [&values](const CLI::results_t& given) {
            values = given;
            return true;
          },
          help)
      ->take_all()
      ->type_name(form);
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

std::string json_string(std::string_view text) {
  std::ostringstream stream;
  stream << std::quoted(printable(text));
  return stream.str();
}

int run_program(CLI::App& program, std::span<char*> arguments,
                const std::function<ExitStatus()>& work) {
  try {
    remove_temporaries_when_interrupted();
    program.set_version_flag("--version", formatted("{} {} (oneDNN {})", program.get_name(),
                                                    ingot_version(), onednn_version()));
    const ExitStatus status = parse_and_run(program, arguments, work);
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
