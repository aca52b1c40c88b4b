#include "apps/ingot_run/arrays.h"

#include <list>

#include "ir/convert.h"
#include "ir/npy.h"

namespace ingot::cli {

namespace fs = std::filesystem;

fs::path array_path(const fs::path& folder, std::string_view kind, std::size_t index) {
  return folder / formatted("{}_{}.npy", kind, index);
}

Tensor read_array(const fs::path& path, ElementType wanted) {
  Tensor tensor = read_npy(path);
  const bool stands_in = to_numpy_type(Tensor::zeros(wanted, {})).type() == tensor.type();
  return stands_in ? convert(tensor, wanted) : tensor;
}

void write_outputs(const fs::path& folder, std::span<const Datum> outputs) {
  const bool is_new = fs::create_directories(folder);
  try {
    std::list<AtomicFile> files;
    for (const Datum& output : outputs) {
      const Tensor tensor = to_numpy_type(output.tensor());
      files.emplace_back(array_path(folder, "output", files.size())).write(npy_header(tensor));
      files.back().write({tensor.data(), tensor.byte_size()});
    }
    for (AtomicFile& file : files) file.commit();
  } catch (...) {
    std::error_code ignored;
    if (is_new) fs::remove_all(folder, ignored);
    throw;
  }
}

}  // namespace ingot::cli
