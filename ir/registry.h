// Finds operators by name, for the importer and the loader.
#pragma once

#include "ir/operator.h"

namespace ingot {

struct OperatorDefinition {
  std::string name;
  Signature signature;
  /// Takes the attributes that it knows from the reader.
  std::function<Operator(AttributeReader&)> make;
  /// A user's operator takes the place of anything that the importer knows by this name.
  bool is_custom = false;
  /// For a fused node, its `kReplaces`: the ONNX operators that usually run as this node.
  std::span<const char* const> replaces;
};

class Registry {
 public:
  /// Ingot's own operators. Copy it to add yours.
  static const Registry& builtin();

  /// Replaces any definition of the same name.
  void add(OperatorDefinition definition);

  template <OperatorStruct... T>
  void add() {
    (add({std::string(T::kName), T::kSignature, &make_from<T>, false, replaced_by<T>()}), ...);
  }

  /// Null if there is none.
  const OperatorDefinition* find(std::string_view name) const;

  /// Raises Unsupported for an unknown operator or attribute.
  Operator make(std::string_view name, Attributes attributes) const;

  const std::map<std::string, OperatorDefinition, std::less<>>& definitions() const {
    return definitions_;
  }

 private:
  template <class T>
  static std::span<const char* const> replaced_by() {
    if constexpr (requires { T::kReplaces; }) return T::kReplaces;
    return {};
  }

  template <class T>
  static Operator make_from(AttributeReader& attributes) {
    return read_operator<T>(attributes);
  }

  std::map<std::string, OperatorDefinition, std::less<>> definitions_;
};

}  // namespace ingot
