// Cuts the arrays of one file into samples.
#pragma once

#include "importer/samples/ports.h"

namespace ingot {

/// Depends on shapes only, and keeps no data.
class Slicing {
 public:
  /// Raises Invalid, naming the input and both shapes, if the data does not fit.
  Slicing(const std::vector<Port>& inputs, const PortData& data, std::int64_t max_rows);

  std::int64_t sample_count() const { return sample_count_; }

  /// The rows of all samples together.
  std::int64_t row_count() const;

  /// `data` is what the constructor saw. `name` is the file's.
  Sample cut(const std::vector<Port>& inputs, const PortData& data, std::int64_t index,
             const std::string& name) const;

 private:
  /// How one array is cut.
  struct Cut {
    /// The rows that a sample takes, and 0 if every sample gets the whole array.
    std::int64_t step = 0;
    std::int64_t rows = 0;
    /// The first axis only counts samples, or is missing from the array.
    bool drops_axis = false;
    bool adds_axis = false;
  };

  static Cut plan(const Port& input, const Tensor& array);
  void cut_free_batch(const std::vector<Port>& inputs, const PortData& data, std::int64_t max_rows);
  void find_batch(const std::vector<Port>& inputs, const PortData& data);

  std::vector<Cut> cuts_;
  std::int64_t sample_count_ = 1;
  std::int64_t rows_per_sample_ = 1;
  std::int64_t rows_of_last_ = 1;
};

}  // namespace ingot
