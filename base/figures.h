// How figures are written, on a terminal and on a page.
#pragma once

#include <cstdint>
#include <string>

namespace ingot {

/// As in "46.8 MB", in powers of 1,000.
std::string bytes_text(std::uintmax_t bytes);

/// As in "99.2%".
std::string percent(double fraction);

/// As in "1.25 ms" and "31.0 µs".
std::string duration_text(double ms);

}  // namespace ingot
