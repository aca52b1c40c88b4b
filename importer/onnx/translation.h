// Turns one ONNX node into Ingot's operators, which have the newest opset's meaning.
//
// A node that has that meaning and the same attributes needs no translation. For any other, list
// one in its family under translations/.
#pragma once

#include "ir/graph.h"

namespace ingot {

inline constexpr std::int64_t kNewestOpset = 27;

using Values = std::vector<Value*>;

/// One node while it is imported. Attributes left unread at the end are an error.
class NodeImport {
 public:
  NodeImport(std::string node_type, std::int64_t node_opset, AttributeReader node_attributes)
      : type(std::move(node_type)), opset(node_opset), attributes(std::move(node_attributes)) {}
  virtual ~NodeImport() = default;

  std::string type;    ///< With "domain." in front, outside the default domain.
  std::int64_t opset;  ///< Of the node's domain.
  AttributeReader attributes;
  Values inputs;  ///< Null for an omitted input. Any rank may be unknown.
  std::size_t output_count = 0;
  /// Up to the last one that is not omitted.
  std::size_t named_output_count = 0;

  /// Raises Invalid for an omitted input.
  Value* input(std::size_t slot) const;
  Value* optional_input(std::size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
  void set_input(std::size_t slot, Value* value);

  /// Moves a number or a list from the attributes to an input, if the attribute is there.
  template <class T>
  void attribute_to_input(std::string_view name, std::size_t slot) {
    const std::optional<T> attribute = attributes.take<T>(name);
    if (!attribute) return;
    if constexpr (std::is_arithmetic_v<T>) {
      set_input(slot, constant(Tensor::scalar(*attribute)));
    } else {
      set_input(slot, constant(Tensor::vector(*attribute)));
    }
  }

  /// Adds the registered operator `type`, with the inputs and unread attributes as they now stand.
  virtual Values add_as_is() = 0;

  /// Expands ONNX's function body for the operator, with the node's original attributes.
  virtual Values expand_function_body() = 0;

  virtual Value* constant(const Tensor& tensor) = 0;

  /// With bodies, the values that they read from outside are appended to the inputs of the node
  /// and of every body.
  virtual Values add_node(Operator op, Values node_inputs, std::size_t count,
                          std::vector<Graph> bodies = {}) = 0;
  Value* add(Operator op, Values node_inputs) {
    return add_node(std::move(op), std::move(node_inputs), 1).front();
  }

  /// Imports the subgraph in this attribute, for inputs of these types.
  virtual Graph import_body(std::string_view attribute, const Types& input_types) = 0;

  /// The type in this attribute, if it is there.
  virtual std::optional<Type> take_type(std::string_view attribute) = 0;

  /// Tells the user that the node bends ONNX's rules.
  virtual void note(const std::string& message) = 0;
};

struct Translation {
  std::string_view type;
  std::int64_t first_opset;
  std::int64_t last_opset;
  /// Gives a value for each of the node's outputs.
  Values (*translate)(NodeImport&);
};

using Translations = std::vector<Translation>;

const Translations& all_translations();

/// Null if the node needs none.
const Translation* find_translation(std::string_view type, std::int64_t opset);

}  // namespace ingot
