// ONNX's checker, with its full check. Private to exporter/onnx/.
#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <optional>
#include <string>

namespace ingot {

/// Why the model does not pass, with the way out where one is known. Uses the model up, which
/// spares a copy of its weights. `folder` holds its external data.
std::optional<std::string> checker_objection(onnx::ModelProto model,
                                             const std::filesystem::path& folder);

}  // namespace ingot
