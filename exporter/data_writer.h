// A model's inputs and outputs to data files. Each file appears whole or not at all.
#pragma once

#include <filesystem>

#include "ir/graph.h"

namespace ingot {

/// Writes a NumPy archive with one array for each key. Raises Unsupported for a sequence or an
/// empty optional, which it cannot hold. See `write_npy` for the types that NumPy lacks.
void write_npz(const std::filesystem::path& path, const Feed& arrays);

/// Writes `output_K.pb` for each of the graph's outputs, as in ONNX's test data, and creates the
/// folder if need be. `outputs` holds one datum for each.
void write_onnx_outputs(const std::filesystem::path& folder, const Graph& graph,
                        std::span<const Datum> outputs);

/// The same for `input_K.pb`.
void write_onnx_inputs(const std::filesystem::path& folder, const Graph& graph,
                       std::span<const Datum> inputs);

}  // namespace ingot
