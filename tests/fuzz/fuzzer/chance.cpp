#include <array>
#include <cmath>
#include <limits>

#include "tests/fuzz/fuzzer/mutators.h"

namespace ingot::fuzz {

std::int64_t Chance::integer(std::int64_t old) {
  constexpr std::array kPowers{4, 5, 6, 8, 16, 31, 32, 40, 61, 62, 63};
  // Unsigned, so that all of these wrap.
  const std::uint64_t nudge = below(3) - 1;
  const std::uint64_t power = (std::uint64_t{1} << pick(kPowers)) + nudge;
  const std::array<std::uint64_t, 8> choices{0,         below(4), below(10), old + nudge,
                                             -below(5), power,    power,     -power};
  return static_cast<std::int64_t>(pick(choices));
}

float Chance::real() {
  using Limits = std::numeric_limits<float>;
  constexpr std::array kMagnitudes{0.0F,  0.5F,     1.0F,          2.5F,
                                   1e-9F, 300.F,    3e9F,          1e19F,
                                   NAN,   INFINITY, Limits::max(), Limits::denorm_min()};
  return pick(kMagnitudes) * (one_in(3) ? -1.0F : 1.0F);
}

void Chance::mutate_in_place(std::span<char> bytes) {
  if (bytes.empty()) return;
  // libFuzzer may shift what it is given, so it gets a few bytes only.
  constexpr std::size_t kWindow = 16;
  bytes = bytes.subspan(below(bytes.size()));
  const std::size_t size = std::min(bytes.size(), 1 + below(kWindow));
  LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, size);
}

}  // namespace ingot::fuzz
