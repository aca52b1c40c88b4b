// What flows along a graph's edge while it runs: a tensor, a sequence of tensors, or nothing.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ir/tensor_list.h"

namespace ingot {

/// A list of tensors of one element type.
struct Sequence {
  ElementType element = ElementType::Undefined;
  TensorList items;
};

/// An optional that holds a value is simply that value; an empty one is the default Datum.
class Datum {
 public:
  Datum() = default;
  Datum(Tensor tensor) : content_(std::move(tensor)) {}
  Datum(Sequence sequence);

  bool is_none() const { return std::holds_alternative<std::monostate>(content_); }
  bool is_tensor() const { return std::holds_alternative<Tensor>(content_); }
  bool is_sequence() const { return std::holds_alternative<Sequence>(content_); }

  /// These raise Invalid if the datum is something else.
  const Tensor& tensor() const;
  Tensor& tensor();
  const Sequence& sequence() const;

  /// This datum with nothing borrowed.
  Datum owned() const { return is_tensor() ? Datum(tensor().owned()) : *this; }

 private:
  std::variant<std::monostate, Tensor, Sequence> content_;
};

std::string to_string(const Datum& datum);

/// A model's inputs for one run, by name.
using Feed = std::map<std::string, Datum, std::less<>>;

}  // namespace ingot
