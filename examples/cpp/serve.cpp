// Classifies images side by side, with one model and a session for each thread:
// serve MODEL.ingot IMAGE...
//
// Each IMAGE holds 28 x 28 raw floats, as the demo model takes them.
#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <ingot/runtime.hpp>
#include <iostream>

namespace {

namespace rt = ingot::runtime;

constexpr int kSide = 28;

std::vector<float> read_image(const std::string& path) {
  std::vector<float> pixels(kSide * kSide);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(pixels.data()), pixels.size() * sizeof(float))) {
    throw std::runtime_error("cannot read 784 floats from " + path);
  }
  return pixels;
}

std::ptrdiff_t classify(rt::Session& session, const std::vector<float>& pixels) {
  const std::vector<float> logits =
      session.run({{"image", {{1, 1, kSide, kSide}, pixels}}})[0].to_vector<float>();
  return std::max_element(logits.begin(), logits.end()) - logits.begin();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: serve MODEL.ingot IMAGE...");
  const rt::Model model = rt::Model::load_file(argv[1]);
  if (model.has_self_test()) rt::Session(model).run_self_test();
  const std::vector<std::string> paths(argv + 2, argv + argc);
  std::vector<std::ptrdiff_t> classes(paths.size());

  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    rt::Session session(model, /*threads=*/1);
    session.set_time_limit(std::chrono::minutes(1));
    for (std::size_t i = next++; i < paths.size(); i = next++) {
      classes[i] = classify(session, read_image(paths[i]));
    }
  };
  std::future<void> other_thread = std::async(std::launch::async, work);
  work();
  other_thread.get();

  for (const std::ptrdiff_t best : classes) std::cout << "class " << best << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
