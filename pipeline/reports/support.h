// The operator-support report, made from the tables of operators, translations, kernels and passes.
#pragma once

#include "ir/registry.h"
#include "passes/stages.h"

namespace ingot {

struct OperatorSupport {
  std::string name;
  /// 0 outside the default domain.
  std::int64_t first_opset = 0;
  std::int64_t last_opset = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// Of its first input. Empty if it becomes other operators, which then decide.
  std::vector<ElementType> types;
  /// "oneDNN", "vector", "view" or "reference", in order of preference, or else "translated" or
  /// "function body" if it becomes other operators.
  std::vector<std::string> kernels;
  /// Whether a fast kernel or a view takes it on quantized data.
  bool int8 = false;
  std::string limits;
};

struct SupportReport {
  std::string ingot_version;
  std::string onednn_version;
  std::vector<OperatorSupport> operators;
  /// The nodes that the passes make, which no ONNX file may name.
  std::vector<OperatorSupport> fused_nodes;
  std::vector<PassDescription> passes;
  std::vector<std::string> unsupported;
};

/// Does not depend on this CPU.
SupportReport support_report(const Registry& registry);

std::string to_markdown(const SupportReport& report);

}  // namespace ingot
