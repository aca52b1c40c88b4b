#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include <array>

#include "base/staged_output.h"
#include "base/temporaries.h"
#include "exporter/data_writer.h"
#include "ir/npy.h"

namespace ingot {
namespace {

/// Writes an archive from where its arrays lie, so that they are not in memory twice.
class ZipBuilder {
 public:
  explicit ZipBuilder(const std::filesystem::path& target)
      : target_(target),
        staged_(target),
        archive_(zip_open(staged_.path().c_str(), ZIP_CREATE, nullptr), zip_discard) {
    check(archive_ != nullptr);
  }

  /// The pieces must stay valid until `commit`.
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

  void commit() {
    check(zip_close(archive_.get()) == 0);
    std::ignore = archive_.release();
    // libzip does not flush the file to the disk.
    const int descriptor = ::open(staged_.path().c_str(), O_RDONLY | O_CLOEXEC);
    const int failure = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
    if (descriptor >= 0) ::close(descriptor);
    if (failure != 0) fail_to_write(target_, std::generic_category().message(failure));
    staged_.commit();
  }

 private:
  using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

  void check(bool succeeded) const {
    if (!succeeded) fail_to_write(target_, archive_ ? zip_strerror(archive_.get()) : "no memory");
  }

  std::filesystem::path target_;
  StagedOutput staged_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
};

zip_buffer_fragment_t fragment(const void* data, std::size_t size) {
  return {static_cast<zip_uint8_t*>(const_cast<void*>(data)), size};
}

}  // namespace

void write_npz(const std::filesystem::path& path, const Feed& arrays) {
  require(!arrays.empty(), "there are no arrays to write to {}", quote(path.string()));
  std::list<std::pair<std::string, Tensor>> members;
  ZipBuilder archive(path);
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
  archive.commit();
}

}  // namespace ingot
