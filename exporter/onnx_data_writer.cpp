#include "base/files.h"
#include "exporter/data_writer.h"
#include "exporter/tensor_proto.h"
// This generated header needs the macros that the ones above bring.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx/onnx-data.pb.h>

namespace ingot {
namespace {

void write_sequence(const Sequence& sequence, onnx::SequenceProto& proto) {
  proto.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Tensor& item : sequence.items) write_tensor(item, *proto.add_tensor_values());
}

/// `later_bytes` will follow it in the file.
template <class Proto>
std::string serialize_as(const std::string& name, Proto& proto, std::size_t later_bytes = 0) {
  proto.set_name(name);
  if (proto.ByteSizeLong() + later_bytes > INT_MAX) {
    unsupported("{} is above the 2 GiB that a .pb file holds; write an .npz file", quote(name));
  }
  return proto.SerializeAsString();
}

/// Writes the elements, which are the last field, from where they lie. A message would copy them
/// twice.
void write_in_place(const std::string& name, const Tensor& tensor, AtomicFile& file) {
  constexpr unsigned kLengthDelimited = 2;
  std::string field;
  {
    google::protobuf::io::StringOutputStream bytes(&field);
    google::protobuf::io::CodedOutputStream coded(&bytes);
    coded.WriteTag((unsigned{onnx::TensorProto::kRawDataFieldNumber} << 3U) | kLengthDelimited);
    coded.WriteVarint64(tensor.byte_size());
  }
  onnx::TensorProto proto;
  proto.set_data_type(static_cast<int>(tensor.type()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  file.write(serialize_as(name, proto, field.size() + tensor.byte_size()) + field);
  file.write(std::span(tensor.data(), tensor.byte_size()));
}

template <class Port>
std::string serialize(const Port& port, const Datum& datum) {
  const Type& type = port.value->type;
  if (type.is_optional) {
    onnx::OptionalProto proto;
    proto.set_elem_type(type.is_sequence ? onnx::OptionalProto::SEQUENCE
                                         : onnx::OptionalProto::TENSOR);
    if (datum.is_tensor()) write_tensor(datum.tensor(), *proto.mutable_tensor_value());
    if (datum.is_sequence()) write_sequence(datum.sequence(), *proto.mutable_sequence_value());
    return serialize_as(port.name, proto);
  }
  if (type.is_sequence) {
    onnx::SequenceProto proto;
    write_sequence(datum.sequence(), proto);
    return serialize_as(port.name, proto);
  }
  onnx::TensorProto proto;
  write_tensor(datum.tensor(), proto);
  return serialize_as(port.name, proto);
}

template <class Port>
void write_ports(const std::filesystem::path& folder, std::string_view kind,
                 const std::vector<Port>& ports, std::span<const Datum> data) {
  require(data.size() == ports.size(), "the graph has {}, but {} are to be written",
          counted(ports.size(), kind), data.size());
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) {
    raise_error(ErrorKind::File, formatted("cannot create the folder {}: {}",
                                           quote(folder.string()), failure.message()));
  }
  // No file appears before all are written, so that a full disk does not mix two runs' outputs.
  std::list<AtomicFile> files;
  for (std::size_t i = 0; i < data.size(); ++i) {
    AtomicFile& file = files.emplace_back(folder / formatted("{}_{}.pb", kind, i));
    if (ports[i].value->type.is_tensor() && bit_width(data[i].tensor().type()) >= 8) {
      write_in_place(ports[i].name, data[i].tensor(), file);
    } else {
      file.write(serialize(ports[i], data[i]));
    }
  }
  for (AtomicFile& file : files) file.commit();
}

}  // namespace

void write_onnx_inputs(const std::filesystem::path& folder, const Graph& graph,
                       std::span<const Datum> inputs) {
  write_ports(folder, "input", graph.inputs(), inputs);
}

void write_onnx_outputs(const std::filesystem::path& folder, const Graph& graph,
                        std::span<const Datum> outputs) {
  write_ports(folder, "output", graph.outputs(), outputs);
}

}  // namespace ingot
