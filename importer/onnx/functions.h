// Function bodies: the model's own, and those that ONNX defines for its operators.
#pragma once

#include <onnx/onnx_pb.h>

#include "importer/onnx/translation.h"

namespace ingot {

/// ONNX's body for a node with these inputs, and with the defaults of its attributes. `opset` is
/// the version of the domain, whose default one is "". Nothing if ONNX defines no body.
std::optional<onnx::FunctionProto> standard_function(const onnx::NodeProto& node,
                                                     const std::string& domain, std::int64_t opset,
                                                     const Values& inputs);

/// Replaces every reference to one of the function's attributes with the caller's value or the
/// default, and drops it where there is neither.
void bind_attributes(onnx::FunctionProto& function, const onnx::NodeProto& caller);

}  // namespace ingot
