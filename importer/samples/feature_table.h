// A CSV or TSV file with a sample in each row, by the rules in docs/data.md.
#pragma once

#include "base/files.h"
#include "importer/samples/csv.h"
#include "importer/samples/ports.h"

namespace ingot {

bool has_table_ending(const std::filesystem::path& path);

class FeatureTable {
 public:
  /// Raises Invalid, naming the line, for rows of unequal width.
  explicit FeatureTable(const SharedBytes& file);

  /// Each input gets the column that its name heads. Otherwise the one input gets all columns of
  /// numbers but those of ids and classes. Raises Invalid, naming the cell, for what is no number.
  PortData data_for(const std::vector<Port>& inputs, const Notes& notes) const;

  /// Raises Invalid unless one column is headed as the classes, and holds their indices.
  std::vector<std::int64_t> classes() const;

 private:
  void find_header(std::vector<CsvRow> rows);
  std::string column_name(std::size_t column) const;
  std::vector<std::size_t> feature_columns(const Notes& notes) const;
  double number_in(const CsvRow& row, std::size_t column) const;
  Tensor values_of(const std::vector<std::size_t>& columns, const Port& input) const;

  CsvRow header_;
  std::vector<CsvRow> rows_;
  std::size_t width_ = 0;
  /// Otherwise a comma in a number could set thousands apart.
  bool has_decimal_commas_ = false;
};

}  // namespace ingot
