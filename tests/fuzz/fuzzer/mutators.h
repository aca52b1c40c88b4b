// Mutations that know the two model formats. With changed bytes alone, few inputs would get past
// the reader.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's own mutation of bytes.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace ingot::fuzz {

class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// There must be one.
  template <class Items>
  decltype(auto) pick(Items& items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }

  /// Mostly small or near the old value, and otherwise at the edge of some type.
  std::int64_t integer(std::int64_t old);
  float real();

  /// Changes the bytes, but not their number.
  void mutate_in_place(std::span<char> bytes);

 private:
  std::mt19937 engine_;
};

/// These give nothing for bytes that are no ONNX model.
std::string mutated_onnx(std::string_view file, Chance& chance);
/// The first model, with the second reading its output.
std::string joined_onnx(std::string_view first, std::string_view second);

/// Returns false, with nothing changed, if the file's graph is malformed.
bool mutate_ingot(std::span<char> file, Chance& chance);

}  // namespace ingot::fuzz
