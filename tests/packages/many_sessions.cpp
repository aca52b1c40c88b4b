// Runs one model from several threads, each with its own session and its own order of shapes:
// many_sessions MODEL THREADS RUNS SHAPE...
//
// All inputs get the shape, as in 2x16. It prints the process's peak memory in bytes, and then a
// line for each distinct result: its shape, its hash, and how many runs gave it.
#include <algorithm>
#include <fstream>
#include <functional>
#include <future>
#include <ingot/runtime.hpp>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>

namespace {

namespace rt = ingot::runtime;

/// Runs by their shape and the hash of their outputs.
using Tally = std::map<std::pair<std::string, std::size_t>, int>;

/// Seeded inputs of one shape. Integers are 0 or 1, which suits both tokens and masks.
struct Request {
  explicit Request(std::string text) : name(std::move(text)) {
    std::istringstream sizes(name);
    for (std::string size; std::getline(sizes, size, 'x');) shape.push_back(std::stoll(size));
    const auto count = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
    std::mt19937 random(count);
    for (std::int64_t i = 0; i < count; ++i) {
      floats.push_back(std::normal_distribution<float>()(random));
      integers.push_back(floats.back() > -1 ? 1 : 0);
    }
  }

  std::vector<rt::Input> inputs(const rt::Model& model) const {
    std::vector<rt::Input> feed;
    for (const rt::ValueInfo& input : model.inputs()) {
      feed.push_back({input.name, input.element == INGOT_F32 ? rt::TensorView(shape, floats)
                                                             : rt::TensorView(shape, integers)});
    }
    return feed;
  }

  std::string name;
  rt::Shape shape;
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
};

std::size_t hash_of(const std::vector<rt::TensorView>& outputs) {
  std::size_t hash = 0;
  for (const rt::TensorView& output : outputs) {
    hash += std::hash<std::string_view>()({static_cast<const char*>(output.data), output.bytes});
  }
  return hash;
}

/// Goes through the requests again and again, shuffled anew each time.
Tally serve(const rt::Model& model, rt::Session& session, const std::vector<Request>& requests,
            std::size_t runs, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  Tally tally;
  for (std::size_t run = 0; run < runs; ++run) {
    if (run % order.size() == 0) std::ranges::shuffle(order, random);
    const Request& request = requests[order[run % order.size()]];
    ++tally[{request.name, hash_of(session.run(request.inputs(model)))}];
  }
  return tally;
}

std::int64_t peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  std::int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw std::runtime_error("usage: many_sessions MODEL THREADS RUNS SHAPE...");
  const rt::Model model = rt::Model::load_file(argv[1]);
  const std::size_t threads = std::stoul(argv[2]);
  const std::size_t runs_each = std::stoul(argv[3]) / threads;
  const std::vector<Request> requests(argv + 4, argv + argc);

  // The sessions outlive their threads, so that the peak counts all of them.
  std::vector<rt::Session> sessions;
  while (sessions.size() < threads) sessions.emplace_back(model, 1);
  std::vector<std::future<Tally>> workers;
  for (rt::Session& session : sessions) {
    workers.push_back(std::async(std::launch::async, serve, std::cref(model), std::ref(session),
                                 std::cref(requests), runs_each, workers.size()));
  }
  Tally total;
  for (std::future<Tally>& worker : workers) {
    for (const auto& [result, count] : worker.get()) total[result] += count;
  }
  std::cout << peak_bytes() << '\n';
  for (const auto& [result, count] : total) {
    std::cout << result.first << ' ' << result.second << ' ' << count << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
