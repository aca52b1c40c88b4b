#include "base/figures.h"

#include "base/text.h"

namespace ingot {

std::string bytes_text(std::uintmax_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e3) return formatted("{} B", bytes);
  if (size < 1e6) return formatted("{:.1f} kB", size / 1e3);
  return size < 1e9 ? formatted("{:.1f} MB", size / 1e6) : formatted("{:.2f} GB", size / 1e9);
}

std::string percent(double fraction) { return formatted("{:.1f}%", 100 * fraction); }

std::string duration_text(double ms) {
  return ms < 0.1 ? formatted("{:.1f} µs", ms * 1e3) : formatted("{:.2f} ms", ms);
}

}  // namespace ingot
