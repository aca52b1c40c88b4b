// Ingot's tensors as ONNX's protobuf messages. Private to exporter/.
#pragma once

#include <onnx/onnx_pb.h>

#include "ir/tensor.h"

namespace ingot {

/// Sets the type, the shape and `raw_data`.
void write_tensor(const Tensor& tensor, onnx::TensorProto& proto);

}  // namespace ingot
