#include "importer/samples/data_files.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "base/file_kind.h"
#include "base/temporaries.h"
#include "importer/samples/feature_table.h"
#include "importer/samples/picture_format.h"
#include "importer/samples/sound.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kForms =
    ".npy, .npz, .pb, .csv, JPEG, PNG, WebP, TIFF, BMP, WAV or FLAC";

[[noreturn]] void fail_to_read(const fs::path& path, const std::error_code& failure) {
  raise_error(ErrorKind::File,
              formatted("cannot read {}: {}", quote(path.string()), failure.message()));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Without the outputs that a command is still writing.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    if (!entry->path().filename().native().starts_with(kTemporaryPrefix)) entries.push_back(*entry);
  }
  if (failure) fail_to_read(folder, failure);
  return entries;
}

/// What file managers and archivers leave behind.
bool is_hidden(const fs::path& path) {
  return path.filename().native().starts_with('.') || path.filename() == "__MACOSX";
}

bool is_sound_file(const fs::path& path) {
  if (has_ending(path, ".wav") || has_ending(path, ".flac")) return true;
  try {
    return is_sound(read_file(path, 0, kTellsTheKind).text());
  } catch (const Error&) {
    return false;
  }
}

/// Arrays and tables are known by their endings, and pictures and sound by their bytes. A file that
/// is only named as one of the latter counts too, so that the decoder tells what is wrong with it.
std::optional<DataKind> data_kind_of(const fs::path& path) {
  if (has_ending(path, ".npy")) return DataKind::Npy;
  if (has_ending(path, ".npz")) return DataKind::Npz;
  if (has_ending(path, ".pb")) return DataKind::OnnxTensor;
  if (has_table_ending(path)) return DataKind::Table;
  const PictureFormat format = picture_format_of_file(path);
  if (format == PictureFormat::None && is_sound_file(path)) return DataKind::Sound;
  const bool is_picture =
      format == PictureFormat::None ? has_picture_ending(path) : format != PictureFormat::Other;
  return is_picture ? std::optional(DataKind::Picture) : std::nullopt;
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

/// The files of a folder that are no samples, by the reason.
class LeftOut {
 public:
  /// A folder stands for all that can be listed in it. `reason` follows "2 files".
  void add(const fs::path& path, const std::string& name, const std::string& reason) {
    if (!is_folder(path)) {
      names_[reason].insert(name);
      return;
    }
    std::error_code failure;
    for (fs::recursive_directory_iterator
             entry(path, fs::directory_options::skip_permission_denied, failure),
         end;
         !failure && entry != end; entry.increment(failure)) {
      if (!is_folder(*entry)) names_[reason].insert(name / entry->path().lexically_relative(path));
    }
  }

  void tell(const fs::path& folder, const Notes& notes) const {
    if (names_.empty() || !notes) return;
    std::size_t total = 0;
    std::vector<std::string> parts;
    for (const auto& [reason, names] : names_) {
      total += names.size();
      parts.push_back(formatted("{} {}, such as {}", names.size(), reason, quote(*names.begin())));
    }
    notes(formatted("ignoring {} in {}: {}", counted(total, "file"), quote(folder.string()),
                    join(parts, "; ")));
  }

 private:
  std::map<std::string, std::set<std::string>> names_;
};

/// Every file in and below a folder.
class FolderWalk {
 public:
  /// In order of preference.
  enum Group : std::size_t { kPictures, kArrays, kSounds, kTables, kGroups };

  static Group group_of(DataKind kind) {
    if (kind == DataKind::Picture) return kPictures;
    if (kind == DataKind::Sound) return kSounds;
    return kind == DataKind::Table ? kTables : kArrays;
  }

  std::array<std::vector<DataFile>, kGroups> groups;
  LeftOut left_out;

  void walk(const fs::path& folder, const std::string& prefix) {
    std::error_code failure;
    const fs::path real = fs::canonical(folder, failure);
    if (failure) fail_to_read(folder, failure);
    // A link may lead back to a folder above.
    if (!open_folders_.insert(real).second) return;
    for (const fs::path& entry : entries_of(folder)) {
      const std::string name = prefix + entry.filename().string();
      if (is_hidden(entry)) {
        left_out.add(entry, name, "hidden");
      } else if (is_folder(entry)) {
        walk(entry, name + "/");
      } else if (const std::optional<DataKind> kind = data_kind_of(entry)) {
        groups[group_of(*kind)].push_back({*kind, entry, name});
      } else {
        left_out.add(entry, name, formatted("in another format than {}", kForms));
      }
    }
    open_folders_.erase(real);
  }

 private:
  std::set<fs::path> open_folders_;
};

constexpr const char* kOutsideSets = "not part of a test data set";

void leave_out_strays(const fs::path& set, const std::string& prefix, LeftOut& left_out) {
  std::set<fs::path> used;
  for (const char* side : {"input", "output"}) {
    for (const auto& [number, path] : numbered_files(set, side)) used.insert(path);
  }
  for (const fs::path& entry : entries_of(set)) {
    if (!used.contains(entry))
      left_out.add(entry, prefix + entry.filename().string(), kOutsideSets);
  }
}

std::vector<DataFile> files_in_folder(const fs::path& folder, std::size_t input_count,
                                      LeftOut& left_out) {
  const auto is_set = [](const fs::path& it) { return has_test_data_name(it) && is_folder(it); };
  if (const std::vector<fs::path> entries = entries_of(folder);
      std::ranges::any_of(entries, is_set)) {
    std::vector<DataFile> sets;
    for (const fs::path& entry : entries) {
      const std::string name = entry.filename();
      if (is_set(entry)) {
        sets.push_back({DataKind::TestDataSet, entry, name});
        leave_out_strays(entry, name + "/", left_out);
      } else {
        left_out.add(entry, name, kOutsideSets);
      }
    }
    return sets;
  }

  const fs::path named = folder.has_filename() ? folder : folder.parent_path();
  const std::size_t inputs = numbered_files(folder, "input").size();
  if (has_test_data_name(named) || !numbered_files(folder, "output").empty() ||
      (inputs > 0 && inputs <= input_count)) {
    leave_out_strays(folder, "", left_out);
    return {{DataKind::TestDataSet, folder, named.filename().string()}};
  }

  FolderWalk found;
  found.walk(folder, "");
  left_out = std::move(found.left_out);
  constexpr std::array kOne{"a picture", "arrays", "sound", "a table"};
  constexpr std::array kMany{"pictures", "arrays", "sound files", "tables"};
  // Sound is often the source of the arrays beside it, and a table holds the others' labels.
  const auto& groups = found.groups;
  std::size_t taken = groups[FolderWalk::kPictures].size() >= groups[FolderWalk::kArrays].size()
                          ? FolderWalk::kPictures
                          : FolderWalk::kArrays;
  if (groups[FolderWalk::kArrays].empty() &&
      groups[FolderWalk::kSounds].size() > groups[taken].size())
    taken = FolderWalk::kSounds;
  if (groups[taken].empty()) taken = FolderWalk::kTables;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    if (group == taken) continue;
    for (const DataFile& file : groups[group])
      left_out.add(file.path, file.name, formatted("with {}, among {}", kOne[group], kMany[taken]));
  }
  return groups[taken];
}

}  // namespace

std::vector<DataFile> find_data_files(const DataSource& source, std::size_t input_count,
                                      const Notes& notes) {
  std::vector<DataFile> batches;
  for (const ArraysInMemory& it : source.batches)
    batches.push_back({DataKind::Memory, it.name, it.name, it});
  if (!batches.empty()) return batches;
  const fs::path& path = source.path;
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (failure) fail_to_read(path, failure);
  if (!fs::is_directory(status)) {
    const std::optional<DataKind> kind = data_kind_of(path);
    // The decoder names a picture's format.
    require(kind || picture_format_of_file(path) == PictureFormat::Other,
            "{} is not named as a {} file", quote(path.string()), kForms);
    return {{kind.value_or(DataKind::Picture), path, path.filename().string()}};
  }
  LeftOut left_out;
  std::vector<DataFile> files = files_in_folder(path, input_count, left_out);
  left_out.tell(path, notes);
  require(!files.empty(), "the folder {} holds no {} files", quote(path.string()), kForms);
  sort_by_name(files);
  return files;
}

std::vector<fs::path> all_data_files(const fs::path& path) {
  if (!is_folder(path)) return {path};
  FolderWalk found;
  found.walk(path, "");
  std::vector<fs::path> paths;
  for (const std::vector<DataFile>& group : found.groups) {
    for (const DataFile& file : group) paths.push_back(file.path);
  }
  return paths;
}

std::map<std::size_t, fs::path> numbered_files(const fs::path& folder, std::string_view prefix) {
  std::map<std::size_t, fs::path> files;
  const std::string start = std::string(prefix) + "_";
  for (const fs::path& entry : entries_of(folder)) {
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
