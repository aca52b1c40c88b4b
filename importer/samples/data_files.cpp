#include "importer/samples/data_files.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "ir/file_kind.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_read(const fs::path& path, const std::error_code& failure) {
  raise_error(ErrorKind::File,
              formatted("cannot read {}: {}", quote(path.string()), failure.message()));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Without what file managers and archivers leave behind.
std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry->path());
  }
  if (failure) fail_to_read(folder, failure);
  return entries;
}

bool has_any_ending(const fs::path& path, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings,
                             [&](std::string_view ending) { return has_ending(path, ending); });
}

std::optional<DataKind> kind_by_ending(const fs::path& path) {
  if (has_ending(path, ".npy")) return DataKind::Npy;
  if (has_ending(path, ".npz")) return DataKind::Npz;
  if (has_ending(path, ".pb")) return DataKind::OnnxTensor;
  if (has_any_ending(path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png"})) return DataKind::Picture;
  return std::nullopt;
}

bool is_other_picture(const fs::path& path) {
  return has_any_ending(
      path, {".avif", ".bmp", ".gif", ".heic", ".pgm", ".ppm", ".tif", ".tiff", ".webp"});
}

/// Pads each run of digits, so that "2.jpg" sorts before "10.jpg".
std::string sort_key(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kWidth = 20;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    if (digits > 0 && digits < kWidth) key.append(kWidth - digits, '0');
    const std::size_t length = std::max<std::size_t>(digits, 1);
    key += name.substr(0, length);
    name.remove_prefix(length);
  }
  return key;
}

void sort_by_name(std::vector<DataFile>& files) {
  std::map<std::pair<std::string, std::string>, DataFile> sorted;
  for (const DataFile& file : files)
    sorted.emplace(std::pair(sort_key(file.name), file.name), file);
  files.clear();
  for (auto& [key, file] : sorted) files.push_back(std::move(file));
}

bool has_test_data_name(const fs::path& folder) {
  return folder.filename().string().starts_with("test_data_set_");
}

/// Every data file in and below a folder.
class FolderWalk {
 public:
  std::vector<DataFile> pictures;
  std::vector<DataFile> arrays;
  std::vector<std::string> unread_pictures;

  void walk(const fs::path& folder, const std::string& prefix) {
    std::error_code failure;
    const fs::path real = fs::canonical(folder, failure);
    if (failure) fail_to_read(folder, failure);
    // A link may lead back to a folder above.
    if (!open_folders_.insert(real).second) return;
    for (const fs::path& entry : visible_entries(folder)) {
      const std::string name = prefix + entry.filename().string();
      if (is_folder(entry)) {
        walk(entry, name + "/");
      } else if (const std::optional<DataKind> kind = kind_by_ending(entry)) {
        (kind == DataKind::Picture ? pictures : arrays).push_back({*kind, entry, name});
      } else if (is_other_picture(entry)) {
        unread_pictures.push_back(name);
      }
    }
    open_folders_.erase(real);
  }

 private:
  std::set<fs::path> open_folders_;
};

std::vector<DataFile> files_in_folder(const fs::path& folder, std::size_t input_count,
                                      const Notes& notes) {
  std::vector<DataFile> sets;
  for (const fs::path& entry : visible_entries(folder)) {
    if (has_test_data_name(entry) && is_folder(entry)) {
      sets.push_back({DataKind::TestDataSet, entry, entry.filename().string()});
    }
  }
  if (!sets.empty()) return sets;

  const fs::path named = folder.has_filename() ? folder : folder.parent_path();
  const std::size_t inputs = numbered_files(folder, "input").size();
  if (has_test_data_name(named) || !numbered_files(folder, "output").empty() ||
      (inputs > 0 && inputs <= input_count)) {
    return {{DataKind::TestDataSet, folder, named.filename().string()}};
  }

  FolderWalk found;
  found.walk(folder, "");
  if (!found.unread_pictures.empty() && notes) {
    notes(formatted("ignoring {} in other formats than JPEG and PNG, such as {}",
                    counted(found.unread_pictures.size(), "picture"),
                    quote(std::ranges::min(found.unread_pictures))));
  }
  const bool takes_pictures = found.pictures.size() >= found.arrays.size();
  const std::vector<DataFile>& others = takes_pictures ? found.arrays : found.pictures;
  if (!others.empty() && notes) {
    notes(formatted("{} holds mostly {}; ignoring {}, such as {}", quote(folder.string()),
                    takes_pictures ? "pictures" : "arrays", counted(others.size(), "other file"),
                    quote(others.front().name)));
  }
  return takes_pictures ? found.pictures : found.arrays;
}

}  // namespace

std::vector<DataFile> find_data_files(const fs::path& path, std::size_t input_count,
                                      const Notes& notes) {
  constexpr std::string_view kForms = ".npy, .npz, .pb, JPEG or PNG";
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (failure) fail_to_read(path, failure);
  if (!fs::is_directory(status)) {
    const std::optional<DataKind> kind = kind_by_ending(path);
    require(kind.has_value(), "{} is not named as a {} file", quote(path.string()), kForms);
    return {{*kind, path, path.filename().string()}};
  }
  std::vector<DataFile> files = files_in_folder(path, input_count, notes);
  require(!files.empty(), "the folder {} holds no {} files", quote(path.string()), kForms);
  sort_by_name(files);
  return files;
}

std::vector<fs::path> all_data_files(const fs::path& path) {
  if (!is_folder(path)) return {path};
  FolderWalk found;
  found.walk(path, "");
  std::vector<fs::path> paths;
  for (const DataFile& file : found.pictures) paths.push_back(file.path);
  for (const DataFile& file : found.arrays) paths.push_back(file.path);
  return paths;
}

std::map<std::size_t, fs::path> numbered_files(const fs::path& folder, std::string_view prefix) {
  std::map<std::size_t, fs::path> files;
  const std::string start = std::string(prefix) + "_";
  for (const fs::path& entry : visible_entries(folder)) {
    const std::string name = entry.filename().string();
    if (!name.starts_with(start)) continue;
    std::size_t number = 0;
    const auto [end, failure] =
        std::from_chars(name.data() + start.size(), name.data() + name.size(), number);
    if (failure != std::errc() || !has_ending(entry, ".pb") || entry.extension() != end) continue;
    const auto [known, is_new] = files.emplace(number, entry);
    require(is_new, "{} and {} have the same number", quote(known->second.string()),
            quote(entry.string()));
  }
  return files;
}

}  // namespace ingot
