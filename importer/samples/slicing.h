// Cuts the arrays of one file into samples.
#pragma once

#include "importer/samples/ports.h"
#include "importer/samples/rows/judge.h"

namespace ingot {

/// Depends on shapes only, and keeps no data.
class Slicing {
 public:
  /// Raises Invalid, naming the input and both shapes, if the data does not fit, or would fit only
  /// in pieces whose rows are not shown to be independent.
  Slicing(const std::vector<Port>& inputs, const PortData& data, const SampleOptions& options,
          RowJudge& judge);

  std::int64_t sample_count() const { return sample_count_; }

  /// The same, but pieces that could have run as one count once.
  std::int64_t whole_count() const { return piece_ ? 1 : sample_count_; }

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

    /// Whether the samples get different parts.
    bool varies() const { return step > 0 && rows > step; }
    /// What a sample of this many rows gets of an array.
    Extents sample_shape(Extents array, std::int64_t count) const;
  };

  /// What the constructor works with.
  struct Job;

  static Cut plan(const Port& input, const Tensor& array);
  RowQuestion question_about(const Job& job, const std::vector<std::size_t>& cut) const;
  std::vector<std::size_t> free_inputs(const Job& job) const;
  void keep_step(const Job& job);
  void require_independent_batches(const Job& job) const;
  void cut_free_rows(const Job& job);
  void find_batch(const std::vector<Port>& inputs, const PortData& data);

  std::vector<Cut> cuts_;
  /// The first piece, if a free axis is cut.
  std::optional<Piece> piece_;
  std::int64_t sample_count_ = 1;
  std::int64_t rows_per_sample_ = 1;
  std::int64_t rows_of_last_ = 1;
};

}  // namespace ingot
