#include "apps/ingot/all_isas.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "pipeline/reports/json.h"
#include "runtime/plugin.h"

namespace ingot::cli {
namespace {

struct ChildResult {
  std::string text;
  /// Why there is none.
  std::optional<std::string> failure;
};

[[noreturn]] void be_child(int pipe, const std::function<std::string()>& work) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::string text;
  int status = EXIT_SUCCESS;
  try {
    text = work();
  } catch (const std::exception& error) {
    text = error.what();
    status = EXIT_FAILURE;
  }
  // A blocking pipe takes all of it, or has lost its reader.
  const bool is_sent = ::write(pipe, text.data(), text.size()) == std::ssize(text);
  ::_exit(is_sent ? status : EXIT_FAILURE);
}

ChildResult in_child(const std::function<std::string()>& work) {
  std::array<int, 2> pipe{};
  const pid_t child = ::pipe(pipe.data()) == 0 ? ::fork() : -1;
  if (child < 0) unsupported("--all-isas cannot start a process: {}", std::strerror(errno));
  if (child == 0) be_child(pipe[1], work);
  ::close(pipe[1]);
  std::string text;
  std::array<char, BUFSIZ> buffer{};
  for (ssize_t count = 0; (count = ::read(pipe[0], buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  ::close(pipe[0]);
  int status = 0;
  if (::waitpid(child, &status, 0) != child)
    unsupported("--all-isas lost a process: {}", std::strerror(errno));
  if (WIFSIGNALED(status))
    return {"", formatted("the process died: {}", ::strsignal(WTERMSIG(status)))};
  return WEXITSTATUS(status) == EXIT_SUCCESS ? ChildResult{text} : ChildResult{"", text};
}

/// Asking oneDNN ends the time in which it takes a limit, so a child asks.
std::vector<std::string> other_instruction_sets() {
  const ChildResult answer = in_child([] { return join(available_instruction_sets(), " "); });
  if (answer.failure) internal_fault("the instruction sets cannot be listed: {}", *answer.failure);
  std::vector<std::string> names = split(answer.text, ' ');
  if (!names.empty()) names.pop_back();
  return names;
}

}  // namespace

std::vector<IsaRun> verify_under_other_isas(const VerifyRequest& request,
                                            const CommonOptions& common, const Progress& progress) {
  std::vector<IsaRun> runs;
  for (const std::string& name : other_instruction_sets()) {
    const ChildResult result = in_child([&] {
      limit_instruction_set(name);
      const Registry registry = registry_with(common.plugins);
      const auto named = [&](std::string_view /*activity*/, std::size_t done, std::size_t total) {
        progress("verifying under " + name, done, total);
      };
      const JobContext context{.registry = &registry, .threads = common.threads, .progress = named};
      return json_text(verify_model(request, context).as_isa_run());
    });
    runs.push_back(result.failure ? IsaRun{{name, "unknown"}, std::nullopt, {*result.failure}}
                                  : parse_isa_run(result.text));
  }
  return runs;
}

}  // namespace ingot::cli
