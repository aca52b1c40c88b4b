// Attributes, and the two visitors that move them to and from an operator's fields.
//
// A field is an integer, bool, float, string, Tensor or ElementType; a vector of integers, floats
// or strings; a NamedEnum; or a `std::optional` of one of these.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "base/error.h"
#include "ir/tensor.h"

namespace ingot {

using Attribute = std::variant<std::int64_t, float, std::string, Tensor, std::vector<std::int64_t>,
                               std::vector<float>, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

std::string describe(const Attribute& attribute);

class AttributeWriter {
 public:
  template <class T>
  void operator()(std::string_view name, const T& field) {
    if constexpr (NamedEnum<T>) {
      put(name, name_of(field));
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, ElementType>) {
      put(name, static_cast<std::int64_t>(field));
    } else {
      put(name, field);
    }
  }
  template <class T>
  void operator()(std::string_view name, const std::optional<T>& field) {
    if (field) (*this)(name, *field);
  }
  template <class T>
  void required(std::string_view name, const T& field) {
    (*this)(name, field);
  }

  Attributes take() { return std::move(attributes_); }

 private:
  void put(std::string_view name, Attribute attribute);

  Attributes attributes_;
};

/// Hands out each attribute once, so that what is left over can be refused. An attribute of
/// another type with one clear meaning, such as 2 for 2.0, is accepted with a note.
class AttributeReader {
 public:
  explicit AttributeReader(Attributes attributes, Notes notes = {});

  /// Leaves the field at its default if the attribute is absent.
  template <class T>
  void operator()(std::string_view name, T& field) {
    if (!has(name)) return;
    if constexpr (NamedEnum<T>) {
      field = static_cast<T>(read_choice(name, names_of(field)));
    } else {
      read(name, field);
    }
  }
  template <class T>
  void operator()(std::string_view name, std::optional<T>& field) {
    if (has(name)) (*this)(name, field.emplace());
  }
  template <class T>
  void required(std::string_view name, T& field) {
    require(has(name), "the attribute {} is missing", quote(name));
    (*this)(name, field);
  }

  template <class T>
  std::optional<T> take(std::string_view name) {
    std::optional<T> field;
    (*this)(name, field);
    return field;
  }

  bool has(std::string_view name) const { return remaining_.contains(name); }

  /// The attributes that nothing has read yet.
  Attributes& remaining() { return remaining_; }

  /// Raises Unsupported if any is left, since ignoring it could change the result.
  void require_all_read() const;

 private:
  template <class T>
  T extract(std::string_view name, std::string_view expected);

  void read(std::string_view name, std::int64_t& field);
  void read(std::string_view name, bool& field);
  void read(std::string_view name, float& field);
  void read(std::string_view name, std::string& field);
  void read(std::string_view name, Tensor& field);
  void read(std::string_view name, ElementType& field);
  void read(std::string_view name, std::vector<std::int64_t>& field);
  void read(std::string_view name, std::vector<float>& field);
  void read(std::string_view name, std::vector<std::string>& field);
  std::size_t read_choice(std::string_view name, std::span<const std::string_view> choices);

  Attributes remaining_;
  Notes notes_;
};

}  // namespace ingot
