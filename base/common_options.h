// The options of every command.
#pragma once

#include "base/options.h"
#include "base/stop.h"

namespace ingot {

/// A size such as 500MB or 16GiB.
struct ByteCount {
  std::uint64_t bytes = 0;
};

template <>
struct OptionType<ByteCount> : OptionType<std::int64_t> {
  static ByteCount read(const Given& given);
};

/// In seconds.
template <>
struct OptionType<std::chrono::nanoseconds> : OptionType<double> {
  static std::chrono::nanoseconds read(const Given& given);
};

/// Far more than any machine gains from, and few enough that they can all be started.
inline constexpr int kMaxThreads = 1024;

inline constexpr std::string_view kCommonGroup = "ALL COMMANDS";

struct CommonOptions {
  int threads =
      option(threads, "--threads", "N", "Threads to compute on (default: one for each CPU)",
             {.group = kCommonGroup, .range = {{0, kMaxThreads}}});
  std::vector<std::filesystem::path> plugins = option(
      plugins, "--plugin", "LIB.so", "Load custom operators from this library", {kCommonGroup});
  ByteCount max_memory = option(max_memory, "--max-memory", "SIZE",
                                "The most that all tensors may take together, as in 16GB",
                                {.group = kCommonGroup, .is_keyword = false});
  TimeLimit time_limit =
      option(time_limit, "--time-limit", "SECONDS", "Give up after this long", {kCommonGroup});
  bool json = option(json, "--json", "", "Print the result as one JSON object",
                     {.group = kCommonGroup, .is_keyword = false});
};

/// All that a user gives to one command.
template <class Request>
struct Arguments {
  Request request;
  CommonOptions common;
};

}  // namespace ingot
