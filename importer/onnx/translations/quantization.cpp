#include "importer/onnx/translations/families.h"
#include "ir/ops/quantization/cast.h"

namespace ingot {
namespace {

/// The members of `TensorProto.DataType` in opset 1, from number 1 on.
constexpr auto kTypeNames =
    std::to_array<std::string_view>({"FLOAT", "UINT8", "INT8", "UINT16", "INT16", "INT32", "INT64",
                                     "STRING", "BOOL", "FLOAT16", "DOUBLE", "UINT32", "UINT64"});

/// Before opset 6 the type is given by name, though some files give its number.
Values cast_to_named_type(NodeImport& node) {
  const auto to = node.attributes.remaining().find("to");
  if (to == node.attributes.remaining().end()) return node.add_as_is();
  if (const auto* name = std::get_if<std::string>(&to->second)) {
    const auto* found = std::ranges::find(kTypeNames, *name);
    require(found != kTypeNames.end(), "{} is not an ONNX element type", quote(*name));
    to->second = std::int64_t{found - kTypeNames.begin() + 1};
  }
  return node.add_as_is();
}

Values cast_like(NodeImport& node) {
  require(node.inputs.size() == 2, "needs 2 inputs, found {}", node.inputs.size());
  Cast cast{.to = node.input(1)->type.element};
  node.attributes("saturate", cast.saturate);
  node.attributes("round_mode", cast.round_mode);
  return {node.add(cast, {node.input(0)})};
}

}  // namespace

Translations quantization_translations() {
  return {{"Cast", 1, 5, cast_to_named_type}, {"CastLike", 1, kNewestOpset, cast_like}};
}

}  // namespace ingot
