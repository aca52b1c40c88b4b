// A model's inputs and outputs as .npy files.
#pragma once

#include <filesystem>

#include "ir/graph.h"

namespace ingot::cli {

/// As in "folder/output_0.npy", where `kind` is "input" or "output".
std::filesystem::path array_path(const std::filesystem::path& folder, std::string_view kind,
                                 std::size_t index);

/// A tensor of a type that NumPy lacks comes in the type that it would be written in.
Tensor read_array(const std::filesystem::path& path, ElementType wanted);

/// The same, converted from any type in which no value changes but by the rounding of floats.
Tensor read_input_array(const std::filesystem::path& path, ElementType wanted);

/// The outputs are tensors. No file appears before all are written.
void write_outputs(const std::filesystem::path& folder, std::span<const Datum> outputs);

}  // namespace ingot::cli
