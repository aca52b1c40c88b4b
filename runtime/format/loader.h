// .ingot file to graph. docs/file-format.md describes the format.
//
// Loading checks every byte against the checksums, and rebuilds the graph node by node, so that
// each operator checks its inputs as it does on import. Constants point into the file's bytes.
#pragma once

#include "base/files.h"
#include "ir/graph.h"
#include "ir/registry.h"
#include "runtime/format/self_test.h"

namespace ingot {

enum class Storage {
  /// The file is read into memory, so it may change or go afterwards.
  Copy,
  /// The file is mapped, and must stay as it is while any of its tensors lives.
  InPlace,
};

/// Every error names the file.
Model load_ingot(const std::filesystem::path& path, const Registry& registry = Registry::builtin(),
                 Storage storage = Storage::Copy);

/// Uses the bytes in place if they have an owner and start at kTensorAlignment, and otherwise
/// copies them.
Model load_ingot(const SharedBytes& file, const Registry& registry = Registry::builtin());

/// All that a file holds.
struct IngotFile {
  Model model;
  std::optional<SelfTest> self_test;
};

/// As `load_ingot`, with the self-test.
IngotFile load_whole_ingot(const std::filesystem::path& path,
                           const Registry& registry = Registry::builtin(),
                           Storage storage = Storage::Copy);
IngotFile load_whole_ingot(const SharedBytes& file, const Registry& registry = Registry::builtin());

}  // namespace ingot
