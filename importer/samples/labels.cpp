#include "importer/samples/labels.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/file_kind.h"
#include "importer/samples/feature_table.h"
#include "importer/samples/label_table.h"
#include "importer/samples/npz_archive.h"
#include "importer/samples/text_file.h"
#include "ir/convert.h"
#include "ir/input_conversion.h"
#include "ir/npy.h"

namespace ingot {
namespace {

using Labels = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
using Path = std::filesystem::path;

constexpr std::string_view kDigits = "0123456789";

/// Whether a file holds several samples.
bool has_repeats(const Names& files) { return std::ranges::adjacent_find(files) != files.end(); }

/// Programs list files by their numbers or their bytes, folder by folder, or regardless of case.
/// All must agree.
void require_one_order(const Names& files) {
  const auto pair = std::ranges::adjacent_find(files, [](const auto& first, const auto& second) {
    return first > second || Path(first) > Path(second) || case_folded(first) > case_folded(second);
  });
  if (pair == files.end()) return;
  invalid("its labels go by order, but programs differ on whether {} or {} comes first; {}",
          quote(pair[0]), quote(pair[1]),
          has_repeats(files) ? "number the files with leading zeros"
                             : "give a file name and a class on each line");
}

Labels one_each(Labels labels, const Names& files) {
  require(labels.size() == files.size(), "it has {}, but the data has {}",
          counted(labels.size(), "label"), counted(files.size(), "sample"));
  return labels;
}

Labels from_array(const Tensor& array, const Names& files) {
  require(array.rank() <= 1 || std::ranges::count(array.shape(), 1) >= array.rank() - 1,
          "it holds {}, but labels are one class index a sample", array);
  Labels labels = to_vector<std::int64_t>(convert_faithfully(array, ElementType::I64));
  for (const std::int64_t label : labels) require(label >= 0, "it has the class index {}", label);
  require_one_order(files);
  return one_each(std::move(labels), files);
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

/// The last digits of the name, as 7 in "img_007.png".
std::optional<std::int64_t> number_in(const std::string& file) {
  std::string stem = Path(file).stem();
  stem.erase(stem.find_last_of(kDigits) + 1);
  return parse_index(stem.substr(stem.find_last_not_of(kDigits) + 1));
}

/// A label's path may start in a folder above or below the data's, and may lack the ending. The
/// number 7 also names "007.png".
class NamedRows {
 public:
  using Rows = std::vector<const CsvRow*>;

  NamedRows(const LabelTable& table, std::size_t column) {
    for (const std::vector<CsvRow>* rows : {&table.titles, &table.rows}) {
      for (const CsvRow& row : *rows) {
        if (row.cell(column).empty()) continue;
        by_key_.emplace(key_of(row.cell(column)), &row);
        if (const auto id = parse_index(row.cell(column))) by_id_[id].push_back(&row);
      }
    }
  }

  /// The lines that give the file's very path, or else all that can mean it.
  Rows find(const std::string& file) const {
    Rows rows;
    add_equal(key_of(file), rows);
    if (!rows.empty()) return rows;
    add_overlapping(key_of(file), rows);
    add_overlapping(key_of(Path(file).replace_extension().native()), rows);
    if (!rows.empty() || !trimmed(Path(file).stem().native(), kDigits).empty()) return rows;
    const auto numbered = by_id_.find(number_in(file));
    return numbered != by_id_.end() ? numbered->second : rows;
  }

  bool names_any(const Names& files) const {
    return std::ranges::any_of(files, [&](const std::string& file) { return !find(file).empty(); });
  }

 private:
  /// The path backwards, so that those with the same end are neighbours.
  static std::string key_of(std::string_view name) {
    std::string key = composed(name);
    std::ranges::replace(key, '\\', '/');
    key = "/" + Path(key).lexically_normal().string();
    std::ranges::reverse(key);
    return key;
  }

  void add_equal(const std::string& key, Rows& rows) const {
    for (auto [entry, end] = by_key_.equal_range(key); entry != end; ++entry) {
      rows.push_back(entry->second);
    }
  }

  void add_overlapping(const std::string& key, Rows& rows) const {
    for (std::size_t end = key.find('/'); end + 1 < key.size(); end = key.find('/', end + 1)) {
      add_equal(key.substr(0, end + 1), rows);
    }
    for (auto entry = by_key_.lower_bound(key);
         entry != by_key_.end() && entry->first.starts_with(key); ++entry) {
      rows.push_back(entry->second);
    }
  }

  std::multimap<std::string, const CsvRow*> by_key_;
  std::map<std::optional<std::int64_t>, Rows> by_id_;
};

Labels by_name(const LabelTable& table, const NamedRows& named, const Names& files) {
  Labels labels;
  std::map<const CsvRow*, const std::string*> file_of_row;
  for (const std::string& file : files) {
    const NamedRows::Rows rows = named.find(file);
    require(!rows.empty(), "it has no label for {}", quote(file));
    labels.push_back(table.class_in(*rows.front()));
    for (const CsvRow* row : rows) {
      require(table.class_in(*row) == labels.back(), "lines {} and {} give {} different classes",
              rows.front()->line, row->line, quote(file));
      const std::string& first = *file_of_row.emplace(row, &file).first->second;
      require(first == file, "line {} could mean {} or {}; give the whole path", row->line,
              quote(first), quote(file));
    }
  }
  return labels;
}

/// Any column of text may name the files, and ids do if none does. Those that name all must agree.
Labels by_names(const LabelTable& table, const Names& files) {
  if (has_repeats(files)) {
    invalid("{} holds several samples, so give one bare class index for each, in their order",
            quote(*std::ranges::adjacent_find(files)));
  }
  std::set<Labels> readings;
  std::string obstacle;
  for (const std::size_t column : table.text_columns) {
    const NamedRows named(table, column);
    try {
      if (named.names_any(files)) readings.insert(by_name(table, named, files));
    } catch (const Error& error) {
      if (obstacle.empty()) obstacle = error.what();
    }
  }
  require(readings.size() <= 1, "several columns name the files, with other classes; keep one");
  if (!readings.empty()) return *readings.begin();
  require(obstacle.empty(), "{}", obstacle);
  require(table.number_column.has_value(), "it has no label for {}", quote(files.front()));
  return by_name(table, NamedRows(table, *table.number_column), files);
}

Labels from_text(std::string_view text, const Names& files) {
  const LabelTable table(text);
  const std::optional<std::size_t> column = table.number_column;
  if (!table.text_columns.empty() || (column && !table.counts_rows(*column))) {
    return by_names(table, files);
  }
  std::vector<std::optional<std::int64_t>> in_names;
  std::vector<std::optional<std::int64_t>> in_rows;
  if (column && !has_repeats(files)) {
    // The numbers count the rows, but may be ids as well.
    const bool are_names = NamedRows(table, *column).names_any(files);
    if (are_names && (table.has_id_heading || table.rows.size() != files.size())) {
      return by_names(table, files);
    }
    std::ranges::transform(files, std::back_inserter(in_names), number_in);
    for (const CsvRow& row : table.rows) in_rows.push_back(parse_index(row.cell(*column)));
    const std::set distinct(in_names.begin(), in_names.end());
    const bool go_alike =
        table.has_id_heading ? in_names == in_rows : std::ranges::is_sorted(in_names);
    require(go_alike || distinct.size() < files.size() || distinct.contains(std::nullopt),
            "its numbers could count the rows, or be those in the files' names; give a file name "
            "and a class on each line");
    if (are_names) return by_names(table, files);
  }
  Labels labels;
  for (const CsvRow& row : table.rows) labels.push_back(table.class_in(row));
  if (in_rows.empty() || in_rows != in_names) require_one_order(files);
  return one_each(std::move(labels), files);
}

}  // namespace

Labels read_labels(const DataSource& source, const Names& row_files) {
  const Path& path = source.path;
  const SharedBytes file = source.batches.empty() ? map_file(path) : SharedBytes();
  const auto read = [&] {
    if (!source.batches.empty()) return from_array(source.batches[0].arrays.at(0), row_files);
    if (is_npy(file)) return from_array(parse_npy(file), row_files);
    // The samples' own table.
    if (has_table_ending(path) &&
        std::ranges::count(row_files, path.filename().string()) == std::ssize(row_files))
      return one_each(FeatureTable(file).classes(), row_files);
    if (!has_ending(path, ".npz")) return from_text(decode_text(file, "a label file"), row_files);
    return from_array(array_of_classes(NpzArchive(file)), row_files);
  };
  return with_context([&] { return printable(source.name()); }, read);
}

}  // namespace ingot
