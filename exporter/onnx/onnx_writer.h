// Graph to standard ONNX. The same model and options always give the same bytes.
//
// Inputs and outputs keep their names, and nodes and tensors the names of their origins where
// those are free. The graph must hold none of Ingot's own nodes.
#pragma once

#include <filesystem>

#include "ir/graph.h"

namespace ingot {

inline constexpr std::int64_t kOldestWrittenOpset = 13;
inline constexpr std::int64_t kNewestWrittenOpset = 27;

struct OnnxOptions {
  /// By default the source's, and at least 17, or 21 for weights in int4 or in blocks.
  std::optional<std::int64_t> opset;
  /// Whether an output's dimension gets the size that it is known to have, in place of its label.
  bool fix_output_sizes = false;
  /// More weights than this go to `external_data_path`, since an ONNX file ends at 2 GiB.
  std::size_t max_inline_bytes = std::size_t{1792} << 20U;
};

/// Raises Invalid if the options ask for an opset that cannot be written.
std::int64_t written_opset(const Model& model, const OnnxOptions& options);

std::filesystem::path external_data_path(const std::filesystem::path& model);

/// The files appear whole, and only once they have passed ONNX's checker. Raises Unsupported, with
/// the way out, if they do not or the opset cannot express a node. Returns the number of nodes.
std::size_t write_onnx(const Model& model, const std::filesystem::path& path,
                       const OnnxOptions& options = {});

}  // namespace ingot
