// Ingot's side of the speed comparison. timers.py describes the arguments and the dialogue.
// With no arguments it prints the multiply-add peak.

#include <iostream>

#include "bench/speed/peak.h"
#include "ir/npy.h"
#include "runtime/format/loader.h"
#include "runtime/session.h"

namespace ingot::bench {
namespace {

namespace fs = std::filesystem;

std::vector<Feed> read_requests(const fs::path& folder, std::span<const std::string> names) {
  std::vector<Feed> requests;
  while (fs::exists(folder / std::to_string(requests.size()))) {
    const fs::path request = folder / std::to_string(requests.size());
    Feed& feed = requests.emplace_back();
    for (const std::string& name : names) {
      const fs::path file = request / formatted("input_{}.npy", feed.size());
      feed[name] = read_npy(file).clone();
    }
  }
  return requests;
}

void serve(std::span<const std::string> arguments) {
  constexpr std::size_t kFirstName = 4;
  require(arguments.size() > kFirstName, "usage: MODEL THREADS REQUESTS OUTPUTS NAME...");
  Session session(std::make_shared<const Program>(load_ingot(arguments[0]), Constants::Private),
                  {std::stoi(arguments[1])});
  const std::vector<Feed> requests = read_requests(arguments[2], arguments.subspan(kFirstName));
  const std::vector<Datum> outputs = session.run(requests.at(0));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    write_npy(fs::path(arguments[3]) / formatted("output_{}.npy", i), outputs[i].tensor());
  }
  std::cout << "ready\n" << std::flush;

  using Clock = std::chrono::steady_clock;
  std::size_t next = 1;
  for (std::size_t runs = 0; std::cin >> runs;) {
    std::vector<double> seconds(runs);
    for (double& time : seconds) {
      const Feed& feed = requests[next++ % requests.size()];
      const Clock::time_point start = Clock::now();
      session.run(feed);
      time = std::chrono::duration<double>(Clock::now() - start).count();
    }
    for (const double time : seconds) std::cout << time << ' ';
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace ingot::bench

int main(int argc, char** argv) try {
  if (argc > 1) {
    ingot::bench::serve(std::vector<std::string>(argv + 1, argv + argc));
  } else {
    std::cout << ingot::bench::measure_peak() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
