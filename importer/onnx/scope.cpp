#include "importer/onnx/scope.h"

namespace ingot {

void Scope::define(const std::string& name, Value* value) {
  if (!values_.emplace(name, value).second) invalid("the tensor {} is defined twice", quote(name));
}

Value* Scope::find(const std::string& name) {
  if (const auto own = values_.find(name); own != values_.end()) return own->second;
  if (outer_ == nullptr) {
    invalid("the tensor {} is neither an input, an initializer nor a node's output", quote(name));
  }
  const auto [entry, is_new] = captured_.try_emplace(name);
  if (is_new) entry->second = capture(outer_->find(name));
  return entry->second;
}

Value* Scope::capture(Value* outer_value) {
  if (outer_value == nullptr) return nullptr;
  if (const Tensor* constant = outer_value->constant()) {
    return graph_.add_constant(*constant, outer_value->origin.tensor);
  }
  const std::size_t index = std::ranges::find(*captures_, outer_value) - captures_->begin();
  if (index == captures_->size()) captures_->push_back(outer_value);
  add_capture_inputs(graph_, own_inputs_, *captures_);
  return graph_.inputs()[own_inputs_ + index].value;
}

void add_capture_inputs(Graph& body, std::size_t own_inputs, const Values& captures) {
  while (body.inputs().size() < own_inputs + captures.size()) {
    const Value* outer = captures[body.inputs().size() - own_inputs];
    body.add_input(outer->origin.tensor, outer->type);
  }
}

}  // namespace ingot
