// The user's samples, as feeds for a model that may have frozen some of the original's inputs.
#pragma once

#include "importer/samples/sample_source.h"
#include "pipeline/options/requests.h"

namespace ingot {

enum class DataUse {
  /// Each array is fed whole, and data for a frozen input is an error.
  Run,
  /// The same, but a long array comes in pieces that bound the memory, for `join_piece`.
  RunInPieces,
  /// The data is the original's, so it may repeat the value to which `--set` froze an input.
  StoredOutputs,
  /// The same, and a long array is taken a few rows at a time where the rows are independent.
  Statistics,
  /// The same, but one row at a time.
  SingleRows,
};

class Dataset {
 public:
  /// Keeps no reference to the model, or to the `original` that also gets the samples. Notes what
  /// the first picture becomes.
  Dataset(const DataOptions& options, const Model& model, DataUse use, const Notes& notes,
          const Graph* original = nullptr);

  std::size_t size() const { return source_.size(); }
  Sample read(std::size_t index) const;
  const SampleSource& source() const { return source_; }
  const ImageRecipe& image_recipe() const { return recipe_; }

 private:
  ImageRecipe recipe_;
  std::map<std::string, Tensor> repeatable_;
  SampleSource source_;
};

/// Runs `work`, and names the sample in an Error that leaves it.
template <class Work>
decltype(auto) for_sample(const Sample& sample, const Work& work) {
  return with_context([&] { return "sample " + quote(sample.name); }, work);
}

}  // namespace ingot
