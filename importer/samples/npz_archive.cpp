#include "importer/samples/npz_archive.h"

#include <zip.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/limits.h"
#include "ir/npy.h"

namespace ingot {

NpzArchive::NpzArchive(SharedBytes file) : file_(std::move(file)) {
  if (!file_.text().starts_with("PK")) refuse_file(file_, "an .npz file");
  zip_source_t* source =
      zip_source_buffer_create(file_.bytes.data(), file_.bytes.size(), 0, nullptr);
  zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    zip_source_free(source);
    invalid("the .npz file is truncated or damaged");
  }
  archive_.reset(archive, zip_discard);
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    const char* stored = zip_get_name(archive, index, 0);
    require(stored != nullptr, "the .npz file is damaged: {}", zip_strerror(archive));
    constexpr std::string_view kEnding = ".npy";
    std::string_view name = stored;
    if (name.ends_with(kEnding)) name.remove_suffix(kEnding.size());
    keys_.emplace_back(name);
  }
}

Tensor NpzArchive::read(std::size_t index) const {
  return with_context([&] { return "array " + quote(keys_.at(index)); },
                      [&] { return parse_npy(unpack(index)); });
}

SharedBytes NpzArchive::unpack(std::size_t index) const {
  zip_stat_t status{};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  require(member && zip_stat_index(archive_.get(), index, 0, &status) == 0,
          "it cannot be unpacked: {}", zip_strerror(archive_.get()));
  // Deflate cannot shrink data by more than this, so a larger claim is not worth allocating.
  constexpr std::uint64_t kMaxRatio = 1032;
  require(status.size / kMaxRatio <= file_.bytes.size(), "it claims to unpack to {} bytes",
          status.size);
  require_within_tensor_limit(status.size, "unpacking it");
  // Reading past the end is what makes libzip check the CRC.
  const std::shared_ptr<std::byte> bytes = allocate_aligned(status.size + 1);
  std::uint64_t size = 0;
  while (const zip_int64_t count =
             zip_fread(member.get(), bytes.get() + size, status.size + 1 - size)) {
    require(count > 0, "it is damaged: {}", zip_file_strerror(member.get()));
    size += count;
  }
  require(size == status.size, "it is damaged: it does not have its stated size");
  return {{bytes.get(), size}, bytes};
}

}  // namespace ingot
