// The two kinds of data behind a SampleSource. Private to importer/samples/.
#pragma once

#include "importer/samples/ports.h"

namespace ingot {

class SampleReader {
 public:
  virtual ~SampleReader() = default;
  virtual std::size_t size() const = 0;
  virtual std::size_t whole_count() const { return size(); }
  virtual Sample read(std::size_t index) = 0;
  virtual std::vector<std::string> row_files() const = 0;

  /// The test data set that holds this sample, or null. Raises Invalid if it holds others too.
  virtual const DataFile* test_data_set(std::size_t index) const = 0;
};

/// Checks the shapes in every file at once, so that a long job does not fail near its end.
std::unique_ptr<SampleReader> make_array_reader(std::vector<DataFile> files,
                                                std::vector<Port> inputs, const Graph& graph,
                                                SampleOptions options);

std::unique_ptr<SampleReader> make_picture_reader(std::vector<DataFile> files, Port input,
                                                  const SampleOptions& options);

}  // namespace ingot
