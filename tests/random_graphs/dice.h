// Seeded choices. They avoid the standard distributions, which differ between libraries.
#pragma once

#include <random>

#include "ir/extents.h"

namespace ingot::test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  double real(double low, double high) {
    return low + ((high - low) * static_cast<double>(engine_()) * 0x1p-64);
  }
  bool chance(double probability) { return real(0, 1) < probability; }
  std::int64_t flag(double probability = 0.5) { return chance(probability) ? 1 : 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  Extents list(std::int64_t count, std::int64_t low, std::int64_t high) {
    Extents numbers(count);
    for (std::int64_t& number : numbers) number = between(low, high);
    return numbers;
  }
  Permutation permutation(std::int64_t rank) {
    Permutation order = identity_permutation(rank);
    for (std::int64_t i = 1; i < rank; ++i) std::swap(order[i], order[between(0, i)]);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ingot::test
