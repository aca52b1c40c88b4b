// The true class of each sample, from a label file.
#pragma once

#include "importer/samples/data_source.h"

namespace ingot {

/// One class index for each entry of `row_files`, which comes from SampleSource. A text file with
/// file names is matched by name; bare indices and arrays are matched by order. Raises Invalid,
/// naming the file, unless every row gets exactly one label and no column or order is in doubt.
std::vector<std::int64_t> read_labels(const DataSource& source,
                                      const std::vector<std::string>& row_files);

}  // namespace ingot
