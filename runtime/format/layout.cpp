#include "runtime/format/layout.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <cstddef>
#include <cstring>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/mapping.h"

namespace ingot::format {
namespace {

std::uint64_t checksum_of(const Header& header) {
  return checksum({std::as_bytes(std::span(&header, 1)).first(offsetof(Header, header_checksum))});
}

/// Reads a piece at a time, so that the file is never in this process's memory as a whole.
std::uint64_t checksum_and_release(Bytes bytes) {
  constexpr std::size_t kPiece = std::size_t{8} << 20U;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  while (!bytes.empty()) {
    const Bytes piece = bytes.first(std::min(kPiece, bytes.size()));
    XXH3_64bits_update(&state, piece.data(), piece.size());
    release_mapped_pages(piece);
    bytes = bytes.subspan(piece.size());
  }
  return XXH3_64bits_digest(&state);
}

std::uint64_t total_size(const std::vector<Bytes>& pieces) {
  std::uint64_t size = 0;
  for (const Bytes piece : pieces) size += piece.size();
  return size;
}

Header read_header(const SharedBytes& file) {
  require(!file.bytes.empty(), "the file is empty");
  if (!kIngotMark.starts_with(file.text().substr(0, kIngotMark.size()))) {
    refuse_file(file, "an .ingot file", "; `ingot optimize` makes one from an ONNX model");
  }
  require(file.bytes.size() >= sizeof(Header), "the file is truncated: it ends inside its header");
  Header header;
  std::memcpy(&header, file.bytes.data(), sizeof(header));
  require(header.header_checksum == checksum_of(header),
          "the file is damaged: its header does not match its checksum");
  if (header.version > kVersion) {
    unsupported("it has format version {}, but this Ingot reads up to {}; use a newer release",
                header.version, kVersion);
  }
  require(header.version > 0 && header.reserved == 0 && header.reserved_too == 0 &&
              header.graph_size % kAlignment == 0 && header.graph_size <= INT32_MAX &&
              header.weights_size <= INT64_MAX,
          "the file is damaged: its header is malformed");
  return header;
}

}  // namespace

std::uint64_t checksum(const std::vector<Bytes>& pieces) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (const Bytes piece : pieces) XXH3_64bits_update(&state, piece.data(), piece.size());
  return XXH3_64bits_digest(&state);
}

Bytes padding_after(std::uint64_t size) {
  static constexpr std::array<std::byte, kAlignment> kZeros{};
  return std::span(kZeros).first((kAlignment - (size % kAlignment)) % kAlignment);
}

Header make_header(const std::vector<Bytes>& graph, const std::vector<Bytes>& weights) {
  Header header{.graph_size = total_size(graph),
                .weights_size = total_size(weights),
                .graph_checksum = checksum(graph),
                .weights_checksum = checksum(weights)};
  header.header_checksum = checksum_of(header);
  return header;
}

Parts split_checked(const SharedBytes& file) {
  const Header header = read_header(file);
  const std::uint64_t size = sizeof(Header) + header.graph_size + header.weights_size;
  require(file.bytes.size() >= size, "the file is truncated: it has {} of its {} bytes",
          file.bytes.size(), size);
  require(file.bytes.size() == size,
          "the file is damaged: it has {} bytes, but should end after {}", file.bytes.size(), size);
  Parts parts{file.bytes.subspan(sizeof(Header), header.graph_size),
              {file.bytes.last(header.weights_size), file.owner}};
  require(checksum({parts.graph}) == header.graph_checksum,
          "the file is damaged: its graph does not match its checksum");
  require(checksum_and_release(parts.weights.bytes) == header.weights_checksum,
          "the file is damaged: its weights do not match their checksum");
  return parts;
}

}  // namespace ingot::format
