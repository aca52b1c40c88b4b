// Finds all that stands in the way of importing a model, where the importer stops at the first.
#pragma once

#include "importer/onnx/importer.h"

namespace ingot {

struct Obstacle {
  /// Both are empty for an obstacle that is no node's, such as the type of an input.
  std::string node;
  std::string op;
  std::string reason;
};

struct Coverage {
  /// The number of nodes of each operator, in subgraphs too. A function's nodes count once.
  std::map<std::string, std::size_t> operators;
  std::vector<Obstacle> obstacles;
  /// Nodes of the main graph that read an obstacle's result. Their input types are unknown, so
  /// only their operators were checked.
  std::size_t partly_checked = 0;
};

/// Raises an error only for a file that is no ONNX model.
Coverage check_coverage(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace ingot
