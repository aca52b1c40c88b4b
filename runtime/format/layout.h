// How an .ingot file is laid out: a header, the graph as a FlatBuffer, then the weights.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/file_kind.h"

namespace ingot::format {

static_assert(std::endian::native == std::endian::little, "files are used in place");

/// The newest version that this release reads, and the one that it writes.
inline constexpr std::uint32_t kVersion = 1;

inline constexpr auto kMagic = [] {
  std::array<char, kIngotMark.size()> bytes{};
  kIngotMark.copy(bytes.data(), bytes.size());
  return bytes;
}();

/// The graph, the weights and each tensor in them start at a multiple of this.
inline constexpr std::uint64_t kAlignment = 64;

inline constexpr std::int32_t kOmittedInput = -1;

/// Subgraphs nest no deeper than this.
inline constexpr int kMaxNesting = 100;

/// Every version keeps `magic`, `version` and `header_checksum` where they are, so that any release
/// can tell a newer file from a damaged one.
struct Header {
  std::array<char, 8> magic = kMagic;
  std::uint32_t version = kVersion;
  std::uint32_t reserved = 0;
  std::uint64_t graph_size = 0;  ///< With its padding.
  std::uint64_t weights_size = 0;
  std::uint64_t graph_checksum = 0;
  std::uint64_t weights_checksum = 0;
  std::uint64_t reserved_too = 0;
  std::uint64_t header_checksum = 0;  ///< Of all the fields above.
};
static_assert(sizeof(Header) == kAlignment);

using Bytes = std::span<const std::byte>;

/// XXH3's 64-bit hash of the pieces, one after another.
std::uint64_t checksum(const std::vector<Bytes>& pieces);

/// The zeros that take `size` to the next multiple of kAlignment.
Bytes padding_after(std::uint64_t size);

/// The header for these two parts, each given in pieces.
Header make_header(const std::vector<Bytes>& graph, const std::vector<Bytes>& weights);

struct Parts {
  Bytes graph;
  SharedBytes weights;
};

/// Checks the header, the file's size and every checksum. Raises Unsupported for a newer version,
/// and Invalid for a foreign, truncated or damaged file.
Parts split_checked(const SharedBytes& file);

}  // namespace ingot::format
