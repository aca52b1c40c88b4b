#include "exporter/tensor_proto.h"

namespace ingot {
namespace {

/// Types below 8 bits are stored several to a byte, the first in the lowest bits.
std::string packed(const Tensor& tensor) {
  const unsigned bits = bit_width(tensor.type());
  std::string bytes(ceil_divide(tensor.size() * bits, 8), '\0');
  std::size_t position = 0;
  for (const unsigned element : tensor.bits<std::uint8_t>()) {
    const unsigned field = (element % (1U << bits)) << (position % 8);
    bytes[position / 8] = static_cast<char>(static_cast<std::uint8_t>(bytes[position / 8]) | field);
    position += bits;
  }
  return bytes;
}

}  // namespace

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(static_cast<int>(tensor.type()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  if (bit_width(tensor.type()) < 8) {
    proto.set_raw_data(packed(tensor));
  } else {
    proto.set_raw_data(tensor.data(), tensor.byte_size());
  }
}

}  // namespace ingot
