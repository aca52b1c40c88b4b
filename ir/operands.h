// What an operator sees of its node: Operands while types are inferred, Inputs and Outputs while
// it runs.
#pragma once

#include <functional>

#include "ir/type.h"

namespace ingot {

struct Operand {
  const Type* type = nullptr;        ///< Null for an omitted input.
  const Tensor* constant = nullptr;  ///< Its value, where that is known.
};

/// The accessors raise Invalid for an omitted input.
class Operands {
 public:
  /// Infers the outputs of the node's body with this index from the types of all of its inputs.
  using BodyInference = std::function<Types(std::size_t, const Types&)>;

  Operands(std::vector<Operand> operands, std::size_t output_count, BodyInference infer_body = {})
      : operands_(std::move(operands)),
        output_count_(output_count),
        infer_body_(std::move(infer_body)) {}

  std::size_t size() const { return operands_.size(); }
  std::size_t output_count() const { return output_count_; }
  bool has(std::size_t i) const { return i < size() && operands_[i].type != nullptr; }

  const Type& type(std::size_t i) const;
  ElementType element(std::size_t i) const { return type(i).element; }
  bool ranked(std::size_t i) const { return type(i).shape.has_value(); }

  /// Only an operator with Trait::AnyRank has to ask `ranked` first.
  const Dims& dims(std::size_t i) const;
  std::int64_t rank(std::size_t i) const { return std::ssize(dims(i)); }

  /// The input's element type and shape, without its contents: the type of most outputs.
  Type like(std::size_t i) const { return {element(i), type(i).shape}; }

  /// Null if the input is omitted or its value is unknown.
  const Tensor* constant(std::size_t i) const { return has(i) ? operands_[i].constant : nullptr; }

  /// The elements of an integer input, whether constant or tracked. If only their number is known,
  /// each is an unknown Dim. Raises Invalid if the input is no integer tensor.
  std::optional<Dims> contents(std::size_t i) const;

  /// The same, if every element is a number.
  std::optional<Extents> integers(std::size_t i) const;

  /// The elements if they are worth passing on: those of a small integer or bool tensor.
  std::optional<Dims> tracked(std::size_t i) const;

  /// The value of a constant input with exactly one element.
  std::optional<double> scalar(std::size_t i) const;

  /// These raise Invalid if the input is present and breaks the rule.
  void require_element(std::size_t i, TypeSet allowed) const;
  void require_rank(std::size_t i, std::int64_t rank) const;

  /// Raises Invalid unless the inputs in [first, last) that are present share an element type.
  void require_same_element(std::size_t first = 0, std::size_t last = SIZE_MAX) const;

  /// The last call for a body must give types that hold every time the body runs, because passes
  /// rewrite the body under them.
  Types infer_body(std::size_t body, const Types& inputs) const;

 private:
  std::vector<Operand> operands_;
  std::size_t output_count_;
  BodyInference infer_body_;
};

/// Runs the subgraphs of one node. The results borrow nothing.
class BodyRunner {
 public:
  virtual ~BodyRunner() = default;
  virtual std::vector<Datum> run(std::size_t body, std::span<const Datum> inputs) = 0;

  /// The types that `run` would give, for a loop that never runs: see `infer_results`.
  virtual Types infer(std::size_t body, std::span<const Datum> inputs) = 0;
};

/// Inputs may be borrowed: they are valid only during the call.
class Inputs {
 public:
  explicit Inputs(std::span<const Datum* const> data, BodyRunner* bodies = nullptr)
      : data_(data), bodies_(bodies) {}

  std::size_t size() const { return data_.size(); }
  bool has(std::size_t i) const { return i < size() && data_[i] != nullptr; }
  const Datum& datum(std::size_t i) const;
  const Tensor& operator[](std::size_t i) const { return datum(i).tensor(); }

  std::vector<Datum> run_body(std::size_t body, std::span<const Datum> inputs) const;
  Types infer_body(std::size_t body, std::span<const Datum> inputs) const;

 private:
  std::span<const Datum* const> data_;
  BodyRunner* bodies_;
};

/// An output whose shape `infer` gives, once it sees the inputs' values, arrives allocated but
/// uninitialized. Any other has to be `set`.
class Outputs {
 public:
  explicit Outputs(std::span<Datum* const> data) : data_(data) {}

  std::size_t size() const { return data_.size(); }
  bool has(std::size_t i) const { return i < size(); }
  bool is_allocated(std::size_t i) const { return data_[i]->is_tensor(); }
  Tensor& operator[](std::size_t i) const { return data_[i]->tensor(); }

  /// Copies into an allocated output, and otherwise keeps the datum. Ignores an absent output.
  void set(std::size_t i, const Datum& datum) const;

 private:
  std::span<Datum* const> data_;
};

}  // namespace ingot
