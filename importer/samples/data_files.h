// Finds the files that a data path names.
#pragma once

#include <filesystem>
#include <map>

#include "importer/samples/data_source.h"

namespace ingot {

enum class DataKind : std::uint8_t {
  Npy,
  Npz,
  OnnxTensor,
  TestDataSet,
  Picture,
  Sound,
  Table,
  Memory
};

struct DataFile {
  DataKind kind;
  std::filesystem::path path;
  std::string name;  ///< The path below the folder that the user gave.
  std::optional<ArraysInMemory> memory;
};

/// Sorted by name, with numbers in order of their value. Either all are pictures or none is.
/// Raises Invalid if there are none. One note counts all the other files of a folder. `input_count`
/// tells whether a folder's `input_0.pb` and `input_1.pb` can be one sample.
std::vector<DataFile> find_data_files(const DataSource& source, std::size_t input_count,
                                      const Notes& notes);

/// Every file that the path could stand for, whatever the model. A file stands for itself.
std::vector<std::filesystem::path> all_data_files(const std::filesystem::path& path);

/// The files `PREFIX_K.pb` of a test data set, by K.
std::map<std::size_t, std::filesystem::path> numbered_files(const std::filesystem::path& folder,
                                                            std::string_view prefix);

}  // namespace ingot
