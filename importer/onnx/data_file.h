// The .pb files of ONNX's test-data layout.
#pragma once

#include <filesystem>

#include "ir/type.h"

namespace ingot {

struct NamedDatum {
  std::string name;  ///< May be empty.
  Datum datum;
};

/// The file does not say whether it holds a tensor, a sequence or an optional; `expected` does.
NamedDatum read_onnx_data(const std::filesystem::path& path, const Type& expected = {});

}  // namespace ingot
