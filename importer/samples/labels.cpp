#include "importer/samples/labels.h"

#include <map>

#include "importer/samples/input_conversion.h"
#include "importer/samples/label_table.h"
#include "ir/convert.h"
#include "ir/error.h"
#include "ir/npy.h"

namespace ingot {
namespace {

using Labels = std::vector<std::int64_t>;
using Path = std::filesystem::path;

Labels by_order(Labels labels, std::size_t row_count) {
  require(labels.size() == row_count, "it has {}, but the data has {}",
          counted(labels.size(), "label"), counted(row_count, "sample"));
  return labels;
}

Labels from_array(const Tensor& array) {
  require(array.rank() <= 1 || std::ranges::count(array.shape(), 1) >= array.rank() - 1,
          "it holds {}, but labels are one class index a sample", array);
  Labels labels = to_vector<std::int64_t>(convert_faithfully(array, ElementType::I64));
  for (const std::int64_t label : labels) require(label >= 0, "it has the class index {}", label);
  return labels;
}

std::string normalized(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return Path(name).lexically_normal().string();
}

/// A label's path may start in a folder above or below the data's, and may lack the ending.
bool can_mean(const std::string& name, const std::string& file) {
  const auto overlap = [](const std::string& a, const std::string& b) {
    return a == b || a.ends_with("/" + b) || b.ends_with("/" + a);
  };
  return overlap(name, file) || overlap(name, Path(file).replace_extension().string());
}

class NamedLabels {
 public:
  explicit NamedLabels(std::vector<LabelRow> table) {
    for (LabelRow& row : table) {
      row.name = normalized(row.name);
      by_file_name_.emplace(Path(row.name).filename().string(), row);
    }
  }

  /// Null if no line names the file.
  const LabelRow* find(const std::string& file) const {
    std::vector<const LabelRow*> matches;
    for (const Path& key : {Path(file).filename(), Path(file).stem()}) {
      for (auto [entry, end] = by_file_name_.equal_range(key.string()); entry != end; ++entry) {
        if (can_mean(entry->second.name, file)) matches.push_back(&entry->second);
      }
    }
    const auto is_exact = [&](const LabelRow* row) { return row->name == file; };
    if (std::ranges::any_of(matches, is_exact)) std::erase_if(matches, std::not_fn(is_exact));
    for (const LabelRow* other : matches) {
      require(other->label == matches.front()->label, "lines {} and {} give {} different classes",
              matches.front()->line, other->line, quote(file));
    }
    return matches.empty() ? nullptr : matches.front();
  }

 private:
  std::multimap<std::string, LabelRow> by_file_name_;
};

Labels by_name(const NamedLabels& table, const std::vector<std::string>& row_files) {
  Labels labels;
  std::map<std::size_t, const std::string*> file_of_line;
  for (const std::string& file : row_files) {
    const LabelRow* row = table.find(file);
    require(row != nullptr, "it has no label for {}", quote(file));
    const auto [entry, is_new] = file_of_line.emplace(row->line, &file);
    require(is_new || *entry->second != file,
            "{} holds several samples, so give one bare class index for each", quote(file));
    require(is_new, "line {} could mean {} or {}; give the folder too", row->line,
            quote(*entry->second), quote(file));
    labels.push_back(row->label);
  }
  return labels;
}

/// Whether the names are absent, or count the rows from 0 or 1.
bool is_in_order(const std::vector<LabelRow>& table) {
  const std::size_t first = table.front().name == "1" ? 1 : 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (!table[i].name.empty() && table[i].name != std::to_string(first + i)) return false;
  }
  return true;
}

Labels from_text(std::string_view text, const std::vector<std::string>& row_files) {
  const std::vector<LabelRow> table = parse_label_table(text);
  const NamedLabels named(table);
  const auto is_named = [&](const std::string& file) { return named.find(file) != nullptr; };
  if (!is_in_order(table) || std::ranges::any_of(row_files, is_named)) {
    return by_name(named, row_files);
  }
  Labels labels;
  for (const LabelRow& row : table) labels.push_back(row.label);
  return by_order(std::move(labels), row_files.size());
}

}  // namespace

Labels read_labels(const Path& path, const std::vector<std::string>& row_files) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return printable(path.string()); },
                      [&] {
                        return is_npy(file)
                                   ? by_order(from_array(parse_npy(file)), row_files.size())
                                   : from_text(file.text(), row_files);
                      });
}

}  // namespace ingot
