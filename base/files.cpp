#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "base/mapping.h"
#include "base/memory.h"
#include "base/temporaries.h"

namespace ingot {
namespace {

[[noreturn]] void fail_to_read(const std::filesystem::path& path, const std::string& cause) {
  raise_error(ErrorKind::File, formatted("cannot read {}: {}", quote(path.string()), cause));
}

std::string last_failure() { return std::generic_category().message(errno); }

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : InputFile(open(path)) {
    struct stat status{};
    if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0) fail_to_read(path, last_failure());
    if (S_ISDIR(status.st_mode)) fail_to_read(path, "it is a folder");
    if (!S_ISREG(status.st_mode)) fail_to_read(path, "it is not a regular file");
    size_ = static_cast<std::size_t>(status.st_size);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }
  std::size_t size() const { return size_; }

 private:
  /// Once this has run, an exception in the public constructor closes the file.
  explicit InputFile(int descriptor) : descriptor_(descriptor) {}

  static int open(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  }

  int descriptor_;
  std::size_t size_ = 0;
};

}  // namespace

SharedBytes map_file(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.size() == 0) return {};
  const auto mapping = std::make_shared<const Mapping>(file.descriptor(), file.size());
  if (mapping->bytes().empty()) fail_to_read(path, last_failure());
  return {mapping->bytes(), mapping};
}

SharedBytes read_file(const std::filesystem::path& path, std::size_t offset, std::size_t most) {
  const InputFile file(path);
  const std::size_t size = std::min(most, file.size() - std::min(offset, file.size()));
  const std::shared_ptr<std::byte> memory = allocate_uncounted(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::pread(file.descriptor(), memory.get() + done, size - done,
                                  static_cast<off_t>(offset + done));
    if (count == 0) fail_to_read(path, "it shrank while it was read");
    if (count < 0 && errno != EINTR) fail_to_read(path, last_failure());
    if (count > 0) done += count;
  }
  return {{memory.get(), size}, memory};
}

std::size_t size_of_file(const std::filesystem::path& path) { return InputFile(path).size(); }

AtomicFile::AtomicFile(std::filesystem::path target) : target_(std::move(target)) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(target_, ignored);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    fail_to_write(target_, "it exists and is not a regular file");
  }
  static std::atomic<unsigned> next_number;
  constexpr mode_t kReadAndWrite = 0666;
  const Temporaries temporaries;
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() /
                 formatted("{}{}-{}.tmp", kTemporaryPrefix, ::getpid(), next_number++);
    descriptor_ =
        ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kReadAndWrite);
    if (descriptor_ < 0 && errno != EEXIST) fail_to_write(target_, last_failure());
  }
  temporaries.add(temporary_);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (temporary_.empty()) return;
  ::unlink(temporary_.c_str());
  Temporaries().forget(temporary_);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write(target_, last_failure());
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void AtomicFile::commit() {
  if (::fsync(descriptor_) != 0) fail_to_write(target_, last_failure());
  const Temporaries temporaries;
  move_into_place(temporary_, target_);
  temporaries.forget(temporary_);
  temporary_.clear();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace ingot
