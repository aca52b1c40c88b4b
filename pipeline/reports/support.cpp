#include "pipeline/reports/support.h"

#include "importer/onnx/catalog.h"
#include "runtime/kernels/kernel.h"
#include "runtime/version.h"

namespace ingot {
namespace {

/// The node that `fuse` makes of an operator, whose kernels then do its work.
std::string_view fused_form(std::string_view name) {
  for (const auto& [fused, definition] : Registry::builtin().definitions()) {
    if (std::ranges::count(definition.replaces, name) > 0) return fused;
  }
  return name;
}

/// The families of the fast kernels that are asked about this operator and type.
std::vector<std::string> fast_kernels(const OperatorDefinition& definition, ElementType type) {
  if (definition.is_custom) return {};
  if (definition.signature.has(Trait::Reshapes)) return {"view"};
  std::vector<std::string> families;
  for (const KernelEntry& entry : kernel_table()) {
    const bool serves = std::ranges::any_of(entry.operators, [&](std::string_view name) {
      return name == definition.name || name == fused_form(definition.name);
    });
    const std::string family = entry.family == KernelFamily::OneDnn ? "oneDNN" : "vector";
    if (serves && entry.types.contains(type) && std::ranges::count(families, family) == 0) {
      families.push_back(family);
    }
  }
  return families;
}

std::string arity_text(Arity arity) {
  if (arity.is_variadic()) return formatted("{} or more", arity.least);
  return arity.least == arity.most ? std::to_string(arity.least)
                                   : formatted("{} to {}", arity.least, arity.most);
}

void describe(const OperatorDefinition& definition, OperatorSupport& support) {
  const Signature& signature = definition.signature;
  if (support.outputs.empty()) {
    support.inputs = {arity_text(signature.inputs)};
    support.outputs = {arity_text(signature.outputs)};
  }
  support.types = signature.types.members();
  const bool is_integer_form =
      !signature.types.contains(ElementType::F32) && signature.types.contains(ElementType::U8);
  support.kernels = fast_kernels(definition, is_integer_form ? ElementType::U8 : ElementType::F32);
  if (support.kernels.empty()) support.kernels = {"reference"};
  const bool keeps_quantization = is_integer_form || signature.has(Trait::Reshapes) ||
                                  signature.has(Trait::SelectsElements) ||
                                  signature.has(Trait::Internal);
  support.int8 = (keeps_quantization || fused_form(definition.name) != definition.name) &&
                 !fast_kernels(definition, ElementType::U8).empty();
  support.limits = signature.limits;
}

}  // namespace

SupportReport support_report(const Registry& registry) {
  SupportReport report{ingot_version(), onednn_version()};
  for (const CatalogEntry& entry : operator_catalog(registry)) {
    if (entry.route == ImportRoute::None) {
      report.unsupported.push_back(entry.type);
      continue;
    }
    OperatorSupport& support = report.operators.emplace_back(
        entry.type, entry.first_opset, entry.last_opset, entry.inputs, entry.outputs);
    if (entry.route == ImportRoute::Registered) {
      describe(*registry.find(entry.type), support);
    } else {
      support.kernels = {entry.route == ImportRoute::Translated ? "translated" : "function body"};
    }
  }
  for (const auto& [name, definition] : registry.definitions()) {
    if (definition.signature.has(Trait::Internal)) {
      describe(definition, report.fused_nodes.emplace_back(name));
    }
  }
  report.passes = describe_passes();
  return report;
}

}  // namespace ingot
