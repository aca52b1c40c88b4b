#include "ir/registry.h"

#include "ir/ops/families.h"

namespace ingot {

const Registry& Registry::builtin() {
  static const Registry registry = [] {
    Registry all;
    add_control_operators(all);
    add_convolution_operators(all);
    add_elementwise_operators(all);
    add_fused_operators(all);
    add_indexing_operators(all);
    add_linear_operators(all);
    add_normalization_operators(all);
    add_quantization_operators(all);
    add_random_operators(all);
    add_recurrent_operators(all);
    add_reduction_operators(all);
    add_shape_operators(all);
    add_signal_operators(all);
    add_vision_operators(all);
    return all;
  }();
  return registry;
}

void Registry::add(OperatorDefinition definition) {
  const std::string name = definition.name;
  definitions_.insert_or_assign(name, std::move(definition));
}

const OperatorDefinition* Registry::find(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? nullptr : &found->second;
}

Operator Registry::make(std::string_view name, Attributes attributes) const {
  const OperatorDefinition* definition = find(name);
  if (definition == nullptr) unsupported("the operator {} is not supported", quote(name));
  AttributeReader reader(std::move(attributes));
  Operator op = definition->make(reader);
  reader.require_all_read();
  return op;
}

}  // namespace ingot
