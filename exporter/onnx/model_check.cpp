#include "exporter/onnx/model_check.h"

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "base/text.h"

namespace ingot {
namespace {

/// The checker's own message does not name it.
const onnx::ValueInfoProto* port_without_rank(const onnx::GraphProto& graph) {
  for (const auto* ports : {&graph.input(), &graph.output()}) {
    for (const onnx::ValueInfoProto& port : *ports) {
      if (port.type().has_tensor_type() && !port.type().tensor_type().has_shape()) return &port;
    }
  }
  return nullptr;
}

/// The two steps of `check_model`, which can neither be told the folder nor work in place.
void check(onnx::ModelProto& model, const std::filesystem::path& folder) {
  std::unordered_map<std::string, int> opsets;
  for (const auto& it : model.opset_import()) opsets[it.domain()] = static_cast<int>(it.version());
  onnx::checker::CheckerContext context;
  context.set_ir_version(static_cast<int>(model.ir_version()));
  context.set_opset_imports(opsets);
  context.set_model_dir(folder.string());
  onnx::checker::check_graph(model.graph(), context, {});
  onnx::shape_inference::InferShapes(
      model, context.get_schema_registry(),
      onnx::ShapeInferenceOptions(/*check_type_val=*/true, /*strict_mode_val=*/1));
}

}  // namespace

std::optional<std::string> checker_objection(onnx::ModelProto model,
                                             const std::filesystem::path& folder) {
  if (const onnx::ValueInfoProto* port = port_without_rank(model.graph())) {
    return formatted(
        "the rank of {} is not known; declare its shape, or fix the inputs with --shape",
        quote(port->name()));
  }
  try {
    check(model, folder);
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::string words = error.what();
    std::ranges::replace(words, '\n', ' ');
    return printable(words.erase(words.find_last_not_of(' ') + 1));
  }
}

}  // namespace ingot
