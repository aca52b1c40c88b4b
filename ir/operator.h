// An operator is a small struct; `Operator` holds any of them. docs/extending.md has an example.
//
//   static constexpr std::string_view kName;     ONNX's name, with "domain." before a custom one
//   static constexpr Signature kSignature;
//   static void fields(auto& self, auto& visit); its attributes, if it has any
//   Types infer(const Operands&) const;          checks all that `evaluate` relies on
//   void evaluate(Inputs, Outputs) const;        the plain reference kernel
//
// It may also have `activation`, `permuted` and `multiply_adds`: see Operator.
#pragma once

#include <memory>
#include <typeinfo>

#include "ir/activation.h"
#include "ir/attribute.h"
#include "ir/operands.h"
#include "ir/signature.h"

namespace ingot {

template <class T>
concept OperatorStruct = requires(const T op, const Operands& operands, Inputs in, Outputs out) {
  { T::kName } -> std::convertible_to<std::string_view>;
  { T::kSignature } -> std::convertible_to<Signature>;
  { op.infer(operands) } -> std::same_as<Types>;
  op.evaluate(in, out);
};

/// An immutable operator with its attributes. Copies are cheap.
class Operator {
 public:
  /// Operator structs are adapted to this; an operator defined at run time implements it.
  class Behavior {
   public:
    virtual ~Behavior() = default;
    virtual std::string_view name() const = 0;
    virtual const Signature& signature() const = 0;
    virtual Attributes attributes() const = 0;
    virtual Types infer(const Operands& in) const = 0;
    virtual void evaluate(Inputs in, Outputs out) const = 0;
    virtual std::optional<Activation> activation(const Operands& in) const;
    virtual std::optional<Operator> permuted(const Permutation& permutation) const;
    virtual Dim multiply_adds(const Operands& in) const;
    virtual const void* get(const std::type_info& type) const;
  };

  explicit Operator(std::shared_ptr<const Behavior> behavior) : behavior_(std::move(behavior)) {}

  template <OperatorStruct T>
  Operator(T op);

  std::string_view name() const { return behavior_->name(); }
  const Signature& signature() const { return behavior_->signature(); }
  bool has(Trait trait) const { return signature().has(trait); }
  Attributes attributes() const { return behavior_->attributes(); }

  /// The struct, or null if this is another operator.
  template <class T>
  const T* as() const {
    return static_cast<const T*>(behavior_->get(typeid(T)));
  }
  template <class T>
  bool is() const {
    return as<T>() != nullptr;
  }

  /// Checks the node against the signature, and gives exactly `in.output_count()` types.
  Types infer(const Operands& in) const;

  /// Runs the reference kernel on inputs that `infer` has accepted with their exact shapes.
  void evaluate(Inputs in, Outputs out) const;

  /// The function of input 0 that this node computes, if it can be fused as one.
  std::optional<Activation> activation(const Operands& in) const {
    return behavior_->activation(in);
  }

  /// The operator that does the same to transposed data, and yields its outputs transposed alike.
  /// The data is `Node::data_inputs`. Elementwise operators need none.
  std::optional<Operator> permuted(const Permutation& permutation) const {
    return behavior_->permuted(permutation);
  }

  /// The products that a convolution or matrix product sums, and 0 for other operators.
  Dim multiply_adds(const Operands& in) const { return behavior_->multiply_adds(in); }

  bool operator==(const Operator& other) const;

 private:
  template <class T>
  class Adapter;

  std::shared_ptr<const Behavior> behavior_;
};

/// As in "Softmax<axis=1>".
std::string to_string(const Operator& op);

/// Calls `work` with f32 copies in place of the half-float inputs and outputs.
void evaluate_widened(Inputs in, Outputs out, const std::function<void(Inputs, Outputs)>& work);

template <class T>
class Operator::Adapter final : public Behavior {
 public:
  explicit Adapter(T op) : op_(std::move(op)) {}

  std::string_view name() const override { return T::kName; }
  const Signature& signature() const override { return T::kSignature; }
  Types infer(const Operands& in) const override { return op_.infer(in); }
  void evaluate(Inputs in, Outputs out) const override { op_.evaluate(in, out); }

  Attributes attributes() const override {
    AttributeWriter writer;
    if constexpr (requires { T::fields(op_, writer); }) T::fields(op_, writer);
    return writer.take();
  }
  std::optional<Activation> activation([[maybe_unused]] const Operands& in) const override {
    if constexpr (requires { op_.activation(in); }) return op_.activation(in);
    return std::nullopt;
  }
  std::optional<Operator> permuted([[maybe_unused]] const Permutation& order) const override {
    if constexpr (requires { op_.permuted(order); }) return op_.permuted(order);
    return std::nullopt;
  }
  Dim multiply_adds([[maybe_unused]] const Operands& in) const override {
    if constexpr (requires { op_.multiply_adds(in); }) return op_.multiply_adds(in);
    return 0;
  }
  const void* get(const std::type_info& type) const override {
    return type == typeid(T) ? &op_ : nullptr;
  }

 private:
  T op_;
};

template <OperatorStruct T>
Operator::Operator(T op) : behavior_(std::make_shared<const Adapter<T>>(std::move(op))) {}

/// An operator struct with its fields taken from the attributes.
template <OperatorStruct T>
T read_operator([[maybe_unused]] AttributeReader& attributes) {
  T op;
  if constexpr (requires { T::fields(op, attributes); }) T::fields(op, attributes);
  return op;
}

}  // namespace ingot
