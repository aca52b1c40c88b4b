#include "ir/source_facts.h"

namespace ingot {
namespace {

std::string opset_key(std::string_view domain) {
  return formatted("ingot.source_opset{}{}", domain.empty() ? "" : ".", domain);
}

std::string rank_key(std::string_view output) { return formatted("ingot.output_rank.{}", output); }

std::string axis_key(std::string_view what, std::int64_t axis, std::string_view output) {
  return formatted("ingot.output_{}.{}.{}", what, axis, output);
}

std::optional<std::int64_t> number_at(const Model& model, const std::string& key) {
  const auto entry = model.metadata.find(key);
  if (entry == model.metadata.end()) return std::nullopt;
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(entry->second);
  require(number.has_value(), "the metadata {} is {}, but must be a number", quote(key),
          quote(entry->second));
  return number;
}

}  // namespace

void record_source_opset(Model& model, std::string_view domain, std::int64_t opset) {
  model.metadata[opset_key(domain)] = std::to_string(opset);
}

std::optional<std::int64_t> source_opset(const Model& model, std::string_view domain) {
  return number_at(model, opset_key(domain));
}

void record_declared_shape(Model& model, std::string_view output, const DeclaredShape& shape) {
  model.metadata[rank_key(output)] = std::to_string(shape.dims.size());
  for (std::int64_t axis = 0; axis < std::ssize(shape.dims); ++axis) {
    if (shape.dims[axis].is_number()) {
      model.metadata[axis_key("size", axis, output)] = to_string(shape.dims[axis]);
    } else if (!shape.labels[axis].empty()) {
      model.metadata[axis_key("label", axis, output)] = shape.labels[axis];
    }
  }
}

std::optional<DeclaredShape> declared_shape(const Model& model, std::string_view output) {
  const std::optional<std::int64_t> rank = number_at(model, rank_key(output));
  if (!rank) return std::nullopt;
  DeclaredShape shape;
  for (std::int64_t axis = 0; axis < *rank; ++axis) {
    const std::optional<std::int64_t> size = number_at(model, axis_key("size", axis, output));
    const auto label = model.metadata.find(axis_key("label", axis, output));
    shape.dims.push_back(size ? Dim(*size) : Dim());
    shape.labels.push_back(label != model.metadata.end() ? label->second : "");
  }
  return shape;
}

}  // namespace ingot
