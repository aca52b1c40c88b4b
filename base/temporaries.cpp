#include "base/temporaries.h"

#include <atomic>
#include <set>

#include "base/error.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

struct List {
  std::mutex mutex;
  std::set<fs::path> paths;
};

/// Null where Ingot is a library, which leaves signals to its host. Never destroyed, since a signal
/// may come during the exit.
std::atomic<List*> list = nullptr;

}  // namespace

void Temporaries::start_listing() { list = new List; }

Temporaries::Temporaries() {
  if (list != nullptr) lock_ = std::unique_lock(list.load()->mutex);
}

void Temporaries::add(const fs::path& path) const {
  if (lock_) list.load()->paths.insert(path);
}

void Temporaries::forget(const fs::path& path) const {
  if (lock_) list.load()->paths.erase(path);
}

void Temporaries::remove_all() const {
  if (!lock_) return;
  for (const fs::path& path : list.load()->paths) {
    // The writer runs on until it next needs the list, and may add a folder meanwhile.
    std::error_code failure;
    do {
      fs::remove_all(path, failure);
    } while (failure == std::errc::directory_not_empty);
  }
}

void move_into_place(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  const fs::file_status old = fs::status(to, failure);
  // Some file systems have no permissions, so a failure of this step is none.
  if (fs::is_regular_file(old)) fs::permissions(from, old.permissions() & fs::perms::all, failure);
  fs::rename(from, to, failure);
  if (failure) fail_to_write(to, failure.message());
}

void fail_to_write(const fs::path& path, std::string_view cause) {
  fs::path shown;
  for (const fs::path& part : path.parent_path()) {
    if (!part.native().starts_with(kTemporaryPrefix)) shown /= part;
  }
  shown /= path.filename();
  raise_error(ErrorKind::File, formatted("cannot write {}: {}", quote(shown.string()), cause));
}

}  // namespace ingot
