#include <array>

#include "pipeline/reports/support.h"

namespace ingot {
namespace {

constexpr std::string_view kIntroduction =
    R"(`ingot ops` prints this page, and `ingot ops MODEL.onnx` checks one model.

- `?` marks an optional input or output, and `...` a variadic one.
- Types are those of the first input. `floats` are f16, bf16, f32 and f64, `integers` have 8 to 64
  bits, `tiny floats` 4 or 8, and `tiny integers` 2 or 4. Strings and complex numbers are not supported.
- The fp32 kernel is the one that an optimized model is offered, or the u8 kernel of an operator
  that takes no f32. A fast kernel may decline a node, which then runs on the reference kernel;
  `ingot inspect` shows what each node gets. An operator marked `translated` or `function body`
  becomes other operators on import, and runs on theirs.
- int8 says that a fast kernel takes the operator on quantized data.
)";

/// A plugin's text must stay inside its cell, and stay text.
std::string cell(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("|<[\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string row(std::vector<std::string> cells) {
  for (std::string& text : cells) text = cell(text);
  return "| " + join(cells, " | ") + " |\n";
}

std::string header(const std::vector<std::string>& titles) {
  return row(titles) + row(std::vector<std::string>(titles.size(), "---"));
}

std::string types_text(std::vector<ElementType> types) {
  constexpr std::array<std::pair<std::string_view, TypeSet>, 5> kGroups = {
      {{"all", kAllTypes},
       {"floats", kFloats},
       {"integers", kIntegers},
       {"tiny floats", kTinyFloats},
       {"tiny integers", kTinyIntegers}}};
  std::vector<std::string> names;
  for (const auto& [name, group] : kGroups) {
    const auto is_member = [&](ElementType type) { return group.contains(type); };
    if (std::ranges::count_if(types, is_member) < std::ssize(group.members())) continue;
    names.emplace_back(name);
    std::erase_if(types, is_member);
  }
  for (const ElementType type : types) names.push_back(to_string(type));
  return join(names);
}

std::string opsets_text(const OperatorSupport& op) {
  if (op.first_opset == 0) return "";
  return op.first_opset == op.last_opset ? std::to_string(op.first_opset)
                                         : formatted("{}-{}", op.first_opset, op.last_opset);
}

}  // namespace

std::string to_markdown(const SupportReport& report) {
  std::string page =
      formatted("# Operators\n\nIngot {} with oneDNN {} supports {}.\n{}\n", report.ingot_version,
                report.onednn_version, counted(report.operators.size(), "operator"), kIntroduction);
  page +=
      header({"operator", "opsets", "inputs", "outputs", "types", "fp32 kernel", "int8", "limits"});
  for (const OperatorSupport& op : report.operators) {
    page += row({op.name, opsets_text(op), join(op.inputs), join(op.outputs), types_text(op.types),
                 join(op.kernels), op.int8 ? "yes" : "", op.limits});
  }
  page += "\n## Passes and fusions\n\n" + header({"stage", "off switch", "what it does"});
  for (const PassDescription& pass : report.passes) {
    page += row({std::string(pass.stage), formatted("`--disable {}`", pass.name),
                 std::string(pass.summary)});
  }
  page += "\nThe passes make these nodes of Ingot's own.\n\n";
  page += header({"node", "types", "fp32 kernel", "int8"});
  for (const OperatorSupport& node : report.fused_nodes) {
    page += row({node.name, types_text(node.types), join(node.kernels), node.int8 ? "yes" : ""});
  }
  page += "\n## Not supported\n\n";
  for (const std::string& name : report.unsupported) page += "- " + cell(name) + "\n";
  return page;
}

}  // namespace ingot
