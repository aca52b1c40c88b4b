#include <zip.h>

#include <array>

#include "exporter/data_writer.h"
#include "ir/npy.h"

namespace ingot {
namespace {

/// An archive in memory, so that it reaches the disk as every other output does.
class ZipBuilder {
 public:
  ZipBuilder() {
    check(buffer_ != nullptr);
    archive_.reset(zip_open_from_source(buffer_.get(), ZIP_TRUNCATE, nullptr));
    check(archive_ != nullptr);
    zip_source_keep(buffer_.get());
  }

  /// The pieces must stay valid until `write_to`.
  void add(const std::string& name, std::span<const zip_buffer_fragment_t> pieces) {
    Source source(zip_source_buffer_fragment(archive_.get(), pieces.data(), pieces.size(), 0),
                  zip_source_free);
    check(source != nullptr);
    zip_source_keep(source.get());
    const zip_int64_t index = zip_file_add(archive_.get(), name.c_str(), source.get(), 0);
    if (index < 0) zip_source_free(source.get());
    // A fixed date makes equal outputs equal files.
    constexpr zip_uint16_t kFirstOfJanuary1980 = (1U << 5U) | 1U;
    check(index >= 0 && zip_set_file_compression(archive_.get(), index, ZIP_CM_STORE, 0) == 0 &&
          zip_file_set_dostime(archive_.get(), index, 0, kFirstOfJanuary1980, 0) == 0);
  }

  void write_to(AtomicFile& file) {
    check(zip_close(archive_.get()) == 0);
    std::ignore = archive_.release();
    check(zip_source_open(buffer_.get()) == 0);
    std::vector<std::byte> block(std::size_t{1} << 20U);
    while (const zip_int64_t size = zip_source_read(buffer_.get(), block.data(), block.size())) {
      check(size > 0);
      file.write(std::span(block).first(size));
    }
  }

 private:
  using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

  void check(bool succeeded) const {
    if (succeeded) return;
    raise_error(ErrorKind::File, formatted("cannot build the .npz archive: {}",
                                           archive_ ? zip_strerror(archive_.get()) : "no memory"));
  }

  Source buffer_{zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free};
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

zip_buffer_fragment_t fragment(const void* data, std::size_t size) {
  return {static_cast<zip_uint8_t*>(const_cast<void*>(data)), size};
}

}  // namespace

void write_npz(const std::filesystem::path& path, const Feed& arrays) {
  require(!arrays.empty(), "there are no arrays to write to {}", quote(path.string()));
  std::list<std::pair<std::string, Tensor>> members;
  ZipBuilder archive;
  for (const auto& [name, datum] : arrays) {
    if (!datum.is_tensor()) {
      unsupported("{} is {}, which an .npz file cannot hold; write to a folder", quote(name),
                  datum);
    }
    require(name.find('\0') == std::string::npos, "an .npz file cannot hold the name {}",
            quote(name));
    const Tensor stored = to_numpy_type(datum.tensor());
    const auto& [header, tensor] = members.emplace_back(npy_header(stored), stored);
    archive.add(name + ".npy", std::array{fragment(header.data(), header.size()),
                                          fragment(tensor.data(), tensor.byte_size())});
  }
  AtomicFile file(path);
  archive.write_to(file);
  file.commit();
}

}  // namespace ingot
