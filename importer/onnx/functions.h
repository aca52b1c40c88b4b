// Function bodies: the model's own, and those that ONNX defines for its operators.
#pragma once

#include <onnx/onnx_pb.h>

#include "importer/onnx/translation.h"

namespace ingot {

/// ONNX's body for a node of the default domain with these inputs, and with the defaults of its
/// attributes. Nothing if ONNX defines none.
std::optional<onnx::FunctionProto> standard_function(const onnx::NodeProto& node,
                                                     std::int64_t opset, const Values& inputs);

/// Replaces every reference to one of the function's attributes with the caller's value or the
/// default, and drops it where there is neither.
void bind_attributes(onnx::FunctionProto& function, const onnx::NodeProto& caller);

}  // namespace ingot
