// Graph to .ingot file. The same model always gives the same bytes.
//
// Equal constants are stored once, and constants that nothing reads are left out. A dimension of
// an input is stored as a number, an `input_symbol` or unknown.
#pragma once

#include "base/files.h"
#include "ir/graph.h"

namespace ingot {

struct SelfTest;

/// The file appears whole or not at all, and the weights are not copied on their way there.
void write_ingot(const Model& model, const std::filesystem::path& path,
                 const SelfTest* self_test = nullptr);

/// The bytes of that file, aligned so that `load_ingot` uses them in place.
SharedBytes to_ingot_bytes(const Model& model, const SelfTest* self_test = nullptr);

}  // namespace ingot
