#include "importer/samples/labels.h"

#include <map>

#include "importer/samples/label_table.h"
#include "importer/samples/npz_archive.h"
#include "importer/samples/text_file.h"
#include "ir/convert.h"
#include "ir/error.h"
#include "ir/file_kind.h"
#include "ir/input_conversion.h"
#include "ir/npy.h"

namespace ingot {
namespace {

using Labels = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
using Path = std::filesystem::path;

void require_one_each(std::size_t labels, const Names& row_files) {
  require(labels == row_files.size(), "it has {}, but the data has {}", counted(labels, "label"),
          counted(row_files.size(), "sample"));
}

Labels from_array(const Tensor& array, const Names& row_files) {
  require(array.rank() <= 1 || std::ranges::count(array.shape(), 1) >= array.rank() - 1,
          "it holds {}, but labels are one class index a sample", array);
  require_one_each(array.size(), row_files);
  Labels labels = to_vector<std::int64_t>(convert_faithfully(array, ElementType::I64));
  for (const std::int64_t label : labels) require(label >= 0, "it has the class index {}", label);
  return labels;
}

Tensor array_of_classes(const NpzArchive& archive) {
  const Names& keys = archive.keys();
  std::vector<std::size_t> found;
  Names quoted;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys.size() == 1 || keys[i] == "y" || heads_classes(keys[i])) found.push_back(i);
    quoted.push_back(quote(keys[i]));
  }
  require(found.size() == 1,
          "it is unclear which of its arrays ({}) holds the classes; call "
          "that one 'labels'",
          join(quoted));
  return archive.read(found.front());
}

std::int64_t class_in(const LabelRow& row) {
  const std::optional<std::int64_t> label = parse_index(row.class_text);
  require(label && *label >= 0, "line {} has {} where a class index from 0 belongs", row.line,
          quote(row.class_text));
  return *label;
}

/// A label's path may start in a folder above or below the data's, and may lack the ending.
class NamedRows {
 public:
  explicit NamedRows(const std::vector<LabelRow>& table) {
    for (const LabelRow& row : table) {
      if (!row.name.empty()) by_key_.emplace(key_of(row.name), &row);
    }
  }

  /// The lines that give the file's very path, or else all that can mean it.
  std::vector<const LabelRow*> find(const std::string& file) const {
    std::vector<const LabelRow*> rows;
    add_equal(key_of(file), rows);
    if (!rows.empty()) return rows;
    add_overlapping(key_of(file), rows);
    add_overlapping(key_of(Path(file).replace_extension()), rows);
    return rows;
  }

 private:
  /// The path backwards, so that those with the same end are neighbours.
  static std::string key_of(std::string name) {
    std::ranges::replace(name, '\\', '/');
    std::string key = "/" + Path(name).lexically_normal().string();
    std::ranges::reverse(key);
    return key;
  }

  void add_equal(const std::string& key, std::vector<const LabelRow*>& rows) const {
    for (auto [entry, end] = by_key_.equal_range(key); entry != end; ++entry) {
      rows.push_back(entry->second);
    }
  }

  void add_overlapping(const std::string& key, std::vector<const LabelRow*>& rows) const {
    for (std::size_t end = key.find('/'); end + 1 < key.size(); end = key.find('/', end + 1)) {
      add_equal(key.substr(0, end + 1), rows);
    }
    for (auto entry = by_key_.lower_bound(key);
         entry != by_key_.end() && entry->first.starts_with(key); ++entry) {
      rows.push_back(entry->second);
    }
  }

  std::multimap<std::string, const LabelRow*> by_key_;
};

/// Whether it has one of Unicode's combining accents, which macOS puts in file names.
bool has_separate_accent(std::string_view name) {
  return name.find_first_of("\xcc\xcd") != std::string_view::npos;
}

bool is_ascii(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
}

[[noreturn]] void refuse_missing(const std::string& file, const std::vector<LabelRow>& table) {
  const auto garbled = std::ranges::find_if(
      table, [](const LabelRow& row) { return printable(row.name) != row.name; });
  if (garbled != table.end()) {
    invalid("it has no label for {}, and line {} has {}; save it as UTF-8", quote(file),
            garbled->line, quote(garbled->name));
  }
  const auto respelled = std::ranges::find_if(table, [&](const LabelRow& row) {
    return !is_ascii(row.name) && has_separate_accent(row.name) != has_separate_accent(file);
  });
  if (!is_ascii(file) && respelled != table.end()) {
    invalid(
        "it has no label for {}, and line {} spells accents in the other Unicode form, NFC or NFD; "
        "copy the names from a listing of the folder",
        quote(file), respelled->line);
  }
  invalid("it has no label for {}", quote(file));
}

Labels by_name(const std::vector<LabelRow>& table, const NamedRows& named, const Names& row_files) {
  const auto repeated = std::ranges::adjacent_find(row_files);
  if (repeated != row_files.end()) {
    invalid("{} holds several samples, so give one bare class index for each, in their order",
            quote(*repeated));
  }
  Labels labels;
  std::map<std::size_t, const std::string*> file_of_line;
  for (const std::string& file : row_files) {
    const std::vector<const LabelRow*> rows = named.find(file);
    if (rows.empty()) refuse_missing(file, table);
    labels.push_back(class_in(*rows.front()));
    for (const LabelRow* row : rows) {
      require(class_in(*row) == labels.back(), "lines {} and {} give {} different classes",
              rows.front()->line, row->line, quote(file));
      const std::string& first = *file_of_line.emplace(row->line, &file).first->second;
      require(first == file, "line {} could mean {} or {}; give the folder too", row->line,
              quote(first), quote(file));
    }
  }
  return labels;
}

bool has_class(const LabelRow& row) { return parse_index(row.class_text).has_value(); }

/// Whether the names are absent, or count the rows from 0 or 1.
bool is_in_order(std::span<const LabelRow> rows) {
  std::int64_t next = parse_index(rows.front().name) == 1 ? 1 : 0;
  return std::ranges::all_of(rows, [&](const LabelRow& row) {
    return parse_index(row.name) == next++ || row.name.empty();
  });
}

Labels from_text(std::string_view text, const Names& row_files) {
  const std::vector<LabelRow> table = parse_label_table(text);
  const std::span<const LabelRow> below_title(std::ranges::find_if(table, has_class), table.end());
  const NamedRows named(table);
  const auto is_named = [&](const std::string& file) { return !named.find(file).empty(); };
  if (!is_in_order(below_title) || std::ranges::any_of(row_files, is_named)) {
    return by_name(table, named, row_files);
  }
  Labels labels;
  for (const LabelRow& row : below_title) labels.push_back(class_in(row));
  require_one_each(labels.size(), row_files);
  return labels;
}

}  // namespace

Labels read_labels(const Path& path, const Names& row_files) {
  const SharedBytes file = map_file(path);
  const auto read = [&] {
    if (is_npy(file)) return from_array(parse_npy(file), row_files);
    if (!has_ending(path, ".npz")) return from_text(decode_text(file, "a label file"), row_files);
    return from_array(array_of_classes(NpzArchive(file)), row_files);
  };
  return with_context([&] { return printable(path.string()); }, read);
}

}  // namespace ingot
