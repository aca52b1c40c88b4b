#include "apps/ingot_run/arrays.h"

#include "apps/console.h"
#include "base/staged_output.h"
#include "ir/input_conversion.h"
#include "ir/npy.h"

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;

Tensor converted(const Tensor& tensor, ElementType wanted, const fs::path& path) {
  return with_context([&] { return printable(path.string()); },
                      [&] { return convert_faithfully(tensor, wanted); });
}

}  // namespace

fs::path array_path(const fs::path& folder, std::string_view kind, std::size_t index) {
  return folder / formatted("{}_{}.npy", kind, index);
}

Tensor read_array(const fs::path& path, ElementType wanted) {
  Tensor tensor = read_npy(path);
  const bool stands_in = to_numpy_type(Tensor::zeros(wanted, {})).type() == tensor.type();
  return stands_in ? converted(tensor, wanted, path) : tensor;
}

Tensor read_input_array(const fs::path& path, ElementType wanted) {
  const Tensor tensor = read_array(path, wanted);
  if (kFloats.contains(tensor.type()) != kFloats.contains(wanted)) {
    print_remark("note", formatted("the {} data in {} is converted to {}, with no scaling",
                                   tensor.type(), quote(path.string()), wanted));
  }
  return converted(tensor, wanted, path);
}

void write_outputs(const fs::path& folder, std::span<const Datum> outputs) {
  const StagedOutput staged = StagedOutput::for_folder(folder);
  fs::create_directories(staged.path());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    write_npy(array_path(staged.path(), "output", i), outputs[i].tensor());
  }
  staged.commit();
}

}  // namespace ingot::cli
