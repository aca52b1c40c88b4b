// ingot-fuzz --target=NAME [--keep-going=FOLDER] [libFuzzer's flags] CORPUS... or FILE...
//
// libFuzzer saves an input that crashes, and ends. With --keep-going, an input whose fault leaves
// the process sound (undefined behaviour, or an exception that means exit status 3) is saved in
// that folder instead, and the search goes on.
#include <sys/time.h>

#include <csignal>
#include <iostream>
#include <set>

#include "base/text.h"
#include "tests/fuzz/fuzzer/mutators.h"
#include "tests/fuzz/targets/targets.h"

namespace ingot::fuzz {
namespace {

using namespace std::chrono_literals;

/// An endless Loop is no fault. An input that takes this long is stopped, and not mutated further.
constexpr std::chrono::milliseconds kTimeLimit = 300ms;
/// One that the time limit has not stopped by now is a finding.
constexpr std::chrono::seconds kHang = 20s;

std::string target;
std::filesystem::path findings_folder;
bool saw_undefined_behaviour = false;

/// Counts CPU time, unlike libFuzzer's own timeout. Zero turns it off.
void abort_after(std::chrono::seconds time) {
  const itimerval timer{.it_value = {.tv_sec = time.count()}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
}

void report(const std::string& fault, std::string_view input) {
  // Numbers and names aside, a fault is reported once.
  static std::set<std::string> reported;
  std::string words = fault.substr(fault.rfind(':') + 1);
  std::erase_if(words, [](char letter) { return letter < 'a'; });
  if (!saw_undefined_behaviour && !reported.insert(words).second) return;
  std::cerr << "FAULT: " << printable(fault) << "\n";
  if (findings_folder.empty()) std::abort();
  const auto path = findings_folder / formatted("fault-{:x}", std::hash<std::string_view>()(input));
  write_file(path, input);
  std::cerr << "Test unit written to " << path.string() << "\n";
}

/// Returns whether the input is worth mutating.
bool try_input(std::string_view input) {
  const std::chrono::nanoseconds start = cpu_time();
  std::string fault;
  saw_undefined_behaviour = false;
  abort_after(kHang);
  try {
    run_target(target, input, kTimeLimit);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  abort_after(0s);
  if (saw_undefined_behaviour) fault = "undefined behaviour";
  if (!fault.empty()) report(fault, input);
  return fault.empty() && cpu_time() - start < kTimeLimit;
}

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Returns the size, or 0 if it does not fit.
std::size_t store(const std::string& input, std::uint8_t* data, std::size_t capacity) {
  if (input.size() > capacity) return 0;
  std::ranges::copy(input, data);
  return input.size();
}

}  // namespace

// The sanitizer and the fuzzer call these.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

void note_undefined_behaviour() asm("__ubsan_on_report");
void note_undefined_behaviour() { saw_undefined_behaviour = true; }

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count)) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--target=")) target = value;
    if (argument.starts_with("--keep-going=")) findings_folder = value;
  }
  std::signal(SIGPROF, [](int /*signal*/) { std::abort(); });
  // Throws now for an unknown name.
  run_target(target, "", kHang);
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return try_input(text_of(data, size)) ? 0 : -1;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                    unsigned seed) {
  Chance chance(seed);
  // Now and then, bytes are changed with no regard for the format.
  const bool is_blind = chance.one_in(16);
  if (target == "onnx" && !is_blind) {
    const std::size_t stored = store(mutated_onnx(text_of(data, size), chance), data, capacity);
    if (stored > 0) return stored;
  }
  if (target == "ingot" && !is_blind &&
      mutate_ingot({reinterpret_cast<char*>(data), size}, chance)) {
    return size;
  }
  return LLVMFuzzerMutate(data, size, capacity);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                      const std::uint8_t* second, std::size_t second_size,
                                      std::uint8_t* out, std::size_t capacity, unsigned seed) {
  // Otherwise half of all mutations would be these.
  if (target != "onnx" || !Chance(seed).one_in(8)) return 0;
  return store(joined_onnx(text_of(first, first_size), text_of(second, second_size)), out,
               capacity);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace ingot::fuzz
