#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include "tests/fuzz/fuzzer/mutators.h"

namespace ingot::fuzz {
namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

std::vector<const Field*> fields_in(const Message& message) {
  std::vector<const Field*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

/// The message, and all that it holds at any depth.
void collect(Message& message, std::vector<Message*>& found) {
  found.push_back(&message);
  const auto& access = *message.GetReflection();
  for (const Field* field : fields_in(message)) {
    if (field->cpp_type() != Field::CPPTYPE_MESSAGE) continue;
    if (!field->is_repeated()) collect(*access.MutableMessage(&message, field), found);
    for (int i = 0; field->is_repeated() && i < access.FieldSize(message, field); ++i) {
      collect(*access.MutableRepeatedMessage(&message, field, i), found);
    }
  }
}

template <class T>
std::vector<T*> all_in(Message& root) {
  std::vector<Message*> messages;
  collect(root, messages);
  std::vector<T*> found;
  for (Message* message : messages) {
    if (message->GetDescriptor() == T::descriptor()) found.push_back(static_cast<T*>(message));
  }
  return found;
}

/// Gives a small tensor as many elements as its shape asks for.
void fit_elements(onnx::TensorProto& tensor) {
  constexpr double kMostElements = 2048;
  double product = 1;
  for (const std::int64_t size : tensor.dims()) product *= static_cast<double>(size);
  if (!(product >= 0 && product <= kMostElements)) return;
  const int count = static_cast<int>(product);
  using Proto = onnx::TensorProto;
  const int type = tensor.data_type();
  if (tensor.has_raw_data()) return;
  const bool is_unsigned = type == Proto::UINT32 || type == Proto::UINT64;
  const bool is_wide =
      is_unsigned || type == Proto::FLOAT || type == Proto::DOUBLE || type == Proto::INT64;
  const bool has_four_bits = type >= Proto::UINT4 && type <= Proto::FLOAT4E2M1;
  tensor.mutable_float_data()->resize(type == Proto::FLOAT ? count : 0, 1);
  tensor.mutable_double_data()->resize(type == Proto::DOUBLE ? count : 0, 1);
  tensor.mutable_int64_data()->resize(type == Proto::INT64 ? count : 0, 1);
  tensor.mutable_uint64_data()->resize(is_unsigned ? count : 0, 1);
  tensor.mutable_int32_data()->resize(is_wide ? 0 : (has_four_bits ? (count + 1) / 2 : count), 1);
}

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, Chance& chance) : model_(model), chance_(chance) {}

  void mutate() {
    constexpr std::array kMutations{
        &Mutator::change_any_field, &Mutator::change_any_field, &Mutator::change_attribute,
        &Mutator::change_attribute, &Mutator::add_attribute,    &Mutator::add_attribute,
        &Mutator::change_tensor,    &Mutator::change_tensor,    &Mutator::change_shape,
        &Mutator::change_size,      &Mutator::change_size,      &Mutator::change_element_type,
        &Mutator::change_operator,  &Mutator::rewire,           &Mutator::change_opset,
        &Mutator::hide_constant};
    (this->*chance_.pick(kMutations))();
    if (chance_.one_in(16)) return;
    for (onnx::TensorProto* tensor : all_in<onnx::TensorProto>(model_)) fit_elements(*tensor);
  }

 private:
  /// Null if the model has none.
  template <class T>
  T* any() {
    const std::vector<T*> all = all_in<T>(model_);
    return all.empty() ? nullptr : chance_.pick(all);
  }

  std::string any_value_name() {
    const onnx::NodeProto* node = any<onnx::NodeProto>();
    if (node == nullptr) return {};
    const auto& names = chance_.one_in(3) ? node->output() : node->input();
    return names.empty() ? "" : chance_.pick(names);
  }

  std::string changed(std::string text) {
    if (chance_.one_in(4)) return any_value_name();
    const std::size_t size = text.size();
    text.resize(size + 16);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  void change_single(Message& message, const Field* field) {
    const auto& access = *message.GetReflection();
    if (chance_.one_in(8)) return access.ClearField(&message, field);
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return access.SetInt32(&message, field, chance_.integer(access.GetInt32(message, field)));
      case Field::CPPTYPE_INT64:
        return access.SetInt64(&message, field, chance_.integer(access.GetInt64(message, field)));
      case Field::CPPTYPE_FLOAT:
        return access.SetFloat(&message, field, chance_.real());
      case Field::CPPTYPE_STRING:
        return access.SetString(&message, field, changed(access.GetString(message, field)));
      case Field::CPPTYPE_ENUM:
        return access.SetEnum(
            &message, field,
            field->enum_type()->value(chance_.below(field->enum_type()->value_count())));
      case Field::CPPTYPE_MESSAGE:
        return change_field_of(*access.MutableMessage(&message, field));
      default:
        return;
    }
  }

  template <class T>
  void change_number(Message& message, const Field* field) {
    const auto numbers = message.GetReflection()->GetMutableRepeatedFieldRef<T>(&message, field);
    if (numbers.empty() || chance_.one_in(8)) return numbers.Add(1);
    const int index = chance_.below(numbers.size());
    if constexpr (std::is_floating_point_v<T>) {
      numbers.Set(index, chance_.real());
    } else {
      numbers.Set(index, chance_.integer(numbers.Get(index)));
    }
  }

  void change_list(Message& message, const Field* field) {
    const auto& access = *message.GetReflection();
    const int size = access.FieldSize(message, field);
    if (size > 0 && chance_.one_in(5)) {
      access.SwapElements(&message, field, chance_.below(size), size - 1);
      if (!chance_.one_in(3)) access.RemoveLast(&message, field);
      return;
    }
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return change_number<std::int32_t>(message, field);
      case Field::CPPTYPE_INT64:
        return change_number<std::int64_t>(message, field);
      case Field::CPPTYPE_UINT64:
        return change_number<std::uint64_t>(message, field);
      case Field::CPPTYPE_FLOAT:
        return change_number<float>(message, field);
      case Field::CPPTYPE_DOUBLE:
        return change_number<double>(message, field);
      case Field::CPPTYPE_STRING:
        return access.AddString(&message, field, changed(any_value_name()));
      case Field::CPPTYPE_MESSAGE: {
        Message& added = *access.AddMessage(&message, field);
        if (size > 0)
          added.CopyFrom(access.GetRepeatedMessage(message, field, chance_.below(size)));
        return change_field_of(added);
      }
      default:
        return;
    }
  }

  /// Mostly one that is set, and that is not the name by which the message is found.
  void change_field_of(Message& message) {
    std::vector<const Field*> fields = fields_in(message);
    std::erase_if(fields, [](const Field* field) {
      return field->name() == "name" || field->cpp_type() == Field::CPPTYPE_ENUM;
    });
    const auto& kind = *message.GetDescriptor();
    const Field* field = fields.empty() || chance_.one_in(8)
                             ? kind.field(chance_.below(kind.field_count()))
                             : chance_.pick(fields);
    field->is_repeated() ? change_list(message, field) : change_single(message, field);
  }

  template <class T>
  void change_field_of_any() {
    if (T* message = any<T>()) change_field_of(*message);
  }

  void change_attribute() { change_field_of_any<onnx::AttributeProto>(); }
  void change_tensor() { change_field_of_any<onnx::TensorProto>(); }
  void change_shape() { change_field_of_any<onnx::TensorShapeProto>(); }

  void change_any_field() {
    std::vector<Message*> messages;
    collect(model_, messages);
    change_field_of(*chance_.pick(messages));
  }

  /// Everywhere, so that the shapes still fit.
  void change_size() {
    const auto* chosen = any<onnx::TensorShapeProto::Dimension>();
    if (chosen == nullptr) return;
    const std::int64_t old = chosen->dim_value();
    const std::int64_t size = chance_.integer(old);
    const bool is_dynamic = chance_.one_in(5);
    for (auto* dim : all_in<onnx::TensorShapeProto::Dimension>(model_)) {
      if (dim->dim_value() != old) continue;
      is_dynamic ? dim->set_dim_param("n") : dim->set_dim_value(size);
    }
    if (is_dynamic) return;
    for (onnx::TensorProto* tensor : all_in<onnx::TensorProto>(model_)) {
      std::ranges::replace(*tensor->mutable_dims(), old, size);
    }
  }

  void change_element_type() {
    const auto* chosen = any<onnx::TypeProto::Tensor>();
    if (chosen == nullptr) return;
    const int old = chosen->elem_type();
    const int type = chance_.below(onnx::TensorProto::DataType_ARRAYSIZE);
    for (auto* declared : all_in<onnx::TypeProto::Tensor>(model_)) {
      if (declared->elem_type() == old) declared->set_elem_type(type);
    }
    for (onnx::TensorProto* tensor : all_in<onnx::TensorProto>(model_)) {
      if (tensor->data_type() == old) tensor->set_data_type(type);
    }
  }

  void add_attribute() {
    onnx::NodeProto* node = any<onnx::NodeProto>();
    const auto* schema =
        node == nullptr ? nullptr : onnx::OpSchemaRegistry::Schema(node->op_type());
    if (schema == nullptr || schema->attributes().empty()) return;
    const auto& [name, declared] = chance_.pick(schema->attributes());
    for (const onnx::AttributeProto& present : node->attribute()) {
      if (present.name() == name) return;
    }
    onnx::AttributeProto& attribute = *node->add_attribute();
    attribute = declared.default_value;
    attribute.set_name(name);
    attribute.set_type(declared.type);
    if (declared.type == onnx::AttributeProto::INT) attribute.set_i(chance_.integer(1));
    if (declared.type == onnx::AttributeProto::FLOAT) attribute.set_f(chance_.real());
    if (declared.type != onnx::AttributeProto::INTS) return;
    constexpr std::array kUsualLengths{1, 2, 2, 4};
    attribute.mutable_ints()->resize(chance_.pick(kUsualLengths), 1);
    attribute.set_ints(chance_.below(attribute.ints_size()), chance_.integer(1));
  }

  void change_operator() {
    static const std::vector<onnx::OpSchema> schemas = onnx::OpSchemaRegistry::get_all_schemas();
    onnx::NodeProto* node = any<onnx::NodeProto>();
    if (node == nullptr) return;
    node->set_op_type(chance_.pick(schemas).Name());
    if (!chance_.one_in(4)) node->clear_attribute();
  }

  void rewire() {
    onnx::NodeProto* node = any<onnx::NodeProto>();
    if (node == nullptr || node->input().empty()) return;
    chance_.pick(*node->mutable_input()) = chance_.one_in(4) ? "" : any_value_name();
  }

  void change_opset() {
    constexpr std::size_t kNewestOpset = 27;
    if (auto* opset = any<onnx::OperatorSetIdProto>()) {
      opset->set_version(1 + chance_.below(kNewestOpset));
    }
  }

  /// As an input's default, it is known only while the imported model runs.
  void hide_constant() {
    onnx::GraphProto& graph = *model_.mutable_graph();
    if (graph.initializer().empty()) return;
    const onnx::TensorProto& tensor = chance_.pick(graph.initializer());
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(tensor.name());
    input.mutable_type()->mutable_tensor_type()->set_elem_type(tensor.data_type());
  }

  onnx::ModelProto& model_;
  Chance& chance_;
};

}  // namespace

std::string mutated_onnx(std::string_view file, Chance& chance) {
  onnx::ModelProto model;
  if (!model.ParseFromString(file)) return {};
  Mutator(model, chance).mutate();
  return model.SerializeAsString();
}

std::string joined_onnx(std::string_view first, std::string_view second) {
  onnx::ModelProto model;
  onnx::ModelProto added;
  if (!model.ParseFromString(first) || !added.ParseFromString(second)) return {};
  onnx::GraphProto& graph = *added.mutable_graph();
  if (model.graph().output().empty() || graph.input().empty()) return {};
  const std::string joint = graph.input(0).name();
  graph.mutable_input()->DeleteSubrange(0, 1);
  const auto rename = [&](std::string& name) {
    if (!name.empty()) name = name == joint ? model.graph().output(0).name() : name + "'";
  };
  for (onnx::NodeProto* node : all_in<onnx::NodeProto>(graph)) {
    std::ranges::for_each(*node->mutable_input(), rename);
    std::ranges::for_each(*node->mutable_output(), rename);
  }
  for (auto* value : all_in<onnx::ValueInfoProto>(graph)) rename(*value->mutable_name());
  for (auto* tensor : all_in<onnx::TensorProto>(graph)) rename(*tensor->mutable_name());
  model.mutable_graph()->mutable_output()->DeleteSubrange(0, 1);
  model.mutable_graph()->MergeFrom(graph);
  return model.SerializeAsString();
}

}  // namespace ingot::fuzz
