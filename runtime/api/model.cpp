#include "runtime/api/model.h"

#include "runtime/api/boundary.h"

namespace ingot::api {
namespace {

/// A dimension has the label of the input's dimension that it certainly equals.
std::vector<const char*> dim_names(const Graph& graph, const Type& type) {
  const auto name_of = [&](const Dim& dim) {
    for (const GraphInput& input : graph.inputs()) {
      const Dims shape = input.value->type.shape.value_or(Dims());
      const auto same = std::ranges::find(shape, dim);
      if (!dim.is_number() && same != shape.end()) return input.label(same - shape.begin()).c_str();
    }
    return "";
  };
  std::vector<const char*> names;
  for (const Dim& dim : type.shape.value_or(Dims())) names.push_back(name_of(dim));
  return names;
}

const IngotValueInfo* info_at(const std::deque<ValueDescription>& values, std::size_t index,
                              std::string_view noun) {
  require(index < values.size(), "the index is {}, but the model has {}", index,
          counted(values.size(), noun));
  return &values[index].info();
}

}  // namespace

ValueDescription::ValueDescription(const std::string& name, const Type& type, bool has_default,
                                   std::vector<const char*> dim_names)
    : dim_names_(std::move(dim_names)) {
  for (const Dim& dim : type.shape.value_or(Dims())) {
    shape_.push_back(dim.is_number() ? dim.number() : INGOT_DYNAMIC);
  }
  info_ = {.name = name.c_str(),
           .element = static_cast<std::int32_t>(type.element),
           .rank = type.shape ? static_cast<std::int32_t>(shape_.size()) : INGOT_DYNAMIC,
           .shape = shape_.data(),
           .dim_names = dim_names_.data(),
           .is_optional = type.is_optional || has_default,
           .is_sequence = type.is_sequence};
}

}  // namespace ingot::api

using namespace ingot;
using namespace ingot::api;

IngotModel::IngotModel(IngotFile file, Constants constants)
    : program(std::make_shared<const Program>(std::move(file.model), constants)) {
  if (file.self_test) self_test = std::make_shared<const SelfTest>(std::move(*file.self_test));
  const Graph& graph = program->graph();
  for (const GraphInput& input : graph.inputs()) {
    const Type& type = input.value->type;
    inputs.emplace_back(input.name, type, input.default_value.has_value(), dim_names(graph, type));
  }
  for (const GraphOutput& output : graph.outputs()) {
    const Type& type = output.value->type;
    outputs.emplace_back(output.name, type, false, dim_names(graph, type));
  }
}

void ingot_model_free(IngotModel* model) { free_handle(model); }

IngotStatus ingot_model_input_count(const IngotModel* model, size_t* count) {
  return give(count, [&] { return not_null(model, "the model")->inputs.size(); });
}

IngotStatus ingot_model_output_count(const IngotModel* model, size_t* count) {
  return give(count, [&] { return not_null(model, "the model")->outputs.size(); });
}

IngotStatus ingot_model_input(const IngotModel* model, size_t index, const IngotValueInfo** info) {
  return give(info, [&] { return info_at(not_null(model, "the model")->inputs, index, "input"); });
}

IngotStatus ingot_model_output(const IngotModel* model, size_t index, const IngotValueInfo** info) {
  return give(info,
              [&] { return info_at(not_null(model, "the model")->outputs, index, "output"); });
}

IngotStatus ingot_model_has_self_test(const IngotModel* model, int32_t* has_one) {
  return give(has_one, [&] { return not_null(model, "the model")->self_test != nullptr; });
}

IngotStatus ingot_model_metadata(const IngotModel* model, const char* key, const char** value) {
  return give(value, [&] {
    const auto& metadata = not_null(model, "the model")->program->model().metadata;
    const auto entry = metadata.find(not_null(key, "the key"));
    return entry == metadata.end() ? nullptr : entry->second.c_str();
  });
}
