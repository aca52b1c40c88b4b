// Where samples or labels are: in files, or already in memory.
#pragma once

#include "base/option_types.h"
#include "ir/tensor.h"

namespace ingot {

/// What an .npz file would hold, or an .npy file if its one array has no name.
struct ArraysInMemory {
  /// For messages, as in "data[3]".
  std::string name;
  std::vector<std::string> keys;
  std::vector<Tensor> arrays;
};

struct DataSource {
  DataSource() = default;
  DataSource(std::filesystem::path where) : path(std::move(where)) {}

  bool empty() const { return path.empty() && batches.empty(); }
  /// For messages.
  std::string name() const { return batches.empty() ? path.string() : batches.front().name; }

  std::filesystem::path path;
  /// In place of the path. Their arrays may be borrowed for the length of a job.
  std::vector<ArraysInMemory> batches;
};

/// A path, or a list with the key of each batch: an array, or a mapping of them.
template <>
struct OptionType<DataSource> : SingleOption {
  static DataSource read(const Given& given);
  static std::string python() { return "Data"; }
};

}  // namespace ingot
