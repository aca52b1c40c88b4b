#include "exporter/onnx/spelling.h"

#include "ir/convert.h"
#include "ir/interpreter.h"
#include "ir/registry.h"

namespace ingot {

Value* Spelling::add(std::string_view type, std::vector<Value*> inputs, Attributes attributes) {
  const std::string name = formatted("{}/{}", node_.name(), type);
  const Node& added = graph_.add_node(
      {Registry::builtin().make(type, std::move(attributes)), std::move(inputs), 1, {name}},
      &node_);
  added.output()->origin.tensor = name;
  std::vector<Datum> data;
  for (const Value* input : added.inputs()) {
    if (input->constant() == nullptr) return added.output();
    data.emplace_back(*input->constant());
  }
  std::vector<const Datum*> pointers;
  for (const Datum& datum : data) pointers.push_back(&datum);
  Value* folded = graph_.add_constant(evaluate_node(added, pointers).front().tensor(), name);
  spent_.push_back(added.output());
  return folded;
}

std::vector<Value*> Spelling::again(Operator op, std::vector<Value*> inputs) {
  return graph_
      .add_node({std::move(op), std::move(inputs), node_.output_count(), node_.origins}, &node_)
      .outputs();
}

Value* Spelling::number(double number, const Value* like) {
  return constant(convert(Tensor::scalar(number), like->type.element));
}

Value* Spelling::cast(Value* value, ElementType type) {
  if (value->type.element == type) return value;
  return add("Cast", {value}, {{"to", static_cast<std::int64_t>(type)}});
}

void Spelling::replace_with(const std::vector<Value*>& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i]->origin = node_.output(i)->origin;
    graph_.replace_uses(node_.output(i), results[i]);
  }
  graph_.erase_if_unread(node_.output());
  for (Value* value : spent_) graph_.erase_if_unread(value);
}

}  // namespace ingot
