// What `--data PATH` names, as feeds for one graph. docs/data.md lists the forms.
#pragma once

#include <filesystem>
#include <set>

#include "importer/samples/data_source.h"
#include "importer/samples/image_recipe.h"
#include "importer/samples/rows/independence.h"
#include "ir/graph.h"

namespace ingot {

struct SampleOptions {
  ImageRecipe images;
  /// Sound is cut into frames of so many samples. 0 keeps a file whole, if the input allows that.
  std::int64_t frame = 0;
  /// Where the first axis is free and its rows are shown to be independent, a longer array is taken
  /// this many rows at a time. 0 keeps it whole.
  std::int64_t max_rows = 0;
  /// If set, the pieces are to be joined again. Each takes more rows as long as no tensor of its
  /// run outgrows this many bytes, and vectors and test data sets are cut too.
  std::int64_t piece_bytes = 0;
  /// The samples are the steps of a stream, so the rows for a fixed size need not be independent.
  bool is_stream = false;
  /// The rows are separate texts, and need not be shown independent. Not for pieces to be joined.
  bool has_separate_rows = false;
  /// Another graph that gets the same samples, and has to be shown independent too.
  const Graph* other_graph = nullptr;
  /// Inputs that the data may leave out although they have no default, such as fed-back state.
  std::set<std::string, std::less<>> optional_inputs;
  /// Inputs that the model once had and has now frozen. Data for one is an error, whereas other
  /// arrays that match no input are ignored with a note.
  std::set<std::string, std::less<>> frozen_inputs;
  Notes notes;
};

/// The part that a sample is of arrays whose first axis is free.
struct Piece {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::int64_t all_rows = 0;
  OutputPlaces outputs;
};

/// The inputs of one run, in the types and shapes that the graph takes.
struct Sample {
  /// For messages, as in "cats/1.jpg", "test_data_set_0" or "x.npy[8:16]".
  std::string name;
  Feed feed;
  /// The size of its batch: the first axis of the first input that has one, and otherwise 1.
  std::int64_t rows = 1;
  std::optional<Piece> piece;
};

/// Keeps one file in memory at a time. An error names
/// the file. Not for use by two threads at once.
class SampleSource {
 public:
  /// Raises Invalid if the path holds no samples, or arrays of the wrong shape. Keeps no reference
  /// to the graphs.
  SampleSource(const DataSource& source, const Graph& graph, SampleOptions options = {});
  SampleSource(SampleSource&& other) noexcept;
  SampleSource& operator=(SampleSource&& other) noexcept;
  ~SampleSource();

  /// At least 1.
  std::size_t size() const;

  /// The number of samples if the pieces of an array count as one.
  std::size_t whole_count() const;

  /// In any order, though ascending is the fastest.
  Sample read(std::size_t index) const;

  /// Whether the samples are pictures, so that the recipe applies.
  bool holds_images() const;

  /// For each row of each sample in turn, the path of its file below PATH. See `read_labels`.
  std::vector<std::string> row_files() const;

  /// The `output_K.pb` files beside a sample's `input_K.pb`, one for each of the graph's outputs
  /// and nothing where there is no file. Raises Invalid if the sample has none at all.
  std::vector<std::optional<Datum>> expected_outputs(std::size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ingot
