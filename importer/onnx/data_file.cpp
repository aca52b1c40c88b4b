#include "importer/onnx/data_file.h"

#include <onnx/onnx_pb.h>
// The generated header below needs the macros of the one above.
#include <onnx/onnx-data.pb.h>

#include "importer/onnx/protos.h"

namespace ingot {
namespace {

Datum take_sequence(onnx::SequenceProto& proto, ElementType element,
                    const std::filesystem::path& folder) {
  Sequence sequence{element};
  for (onnx::TensorProto& item : *proto.mutable_tensor_values()) {
    sequence.items.push_back(take_tensor(item, folder));
  }
  if (!sequence.items.empty()) sequence.element = sequence.items.front().type();
  return sequence;
}

}  // namespace

NamedDatum read_onnx_data(const std::filesystem::path& path, const Type& expected) {
  const SharedBytes file = map_file(path);
  const std::filesystem::path folder = path.parent_path();
  const auto context = [&] { return printable(path.string()); };
  return with_context(context, [&]() -> NamedDatum {
    if (expected.is_optional) {
      onnx::OptionalProto proto;
      require(parse(file, proto), "it is not an ONNX optional value");
      if (proto.has_tensor_value()) {
        return {proto.name(), take_tensor(*proto.mutable_tensor_value(), folder)};
      }
      if (!proto.has_sequence_value()) return {proto.name(), {}};
      return {proto.name(),
              take_sequence(*proto.mutable_sequence_value(), expected.element, folder)};
    }
    if (expected.is_sequence) {
      onnx::SequenceProto proto;
      require(parse(file, proto), "it is not an ONNX sequence");
      return {proto.name(), take_sequence(proto, expected.element, folder)};
    }
    onnx::TensorProto proto;
    require(parse(file, proto) && proto.has_data_type(), "it is not an ONNX tensor");
    return {proto.name(), take_tensor(proto, folder)};
  });
}

}  // namespace ingot
