// An option's value as the user gave it: text from the command line, or a typed value from Python.
#pragma once

#include <any>
#include <variant>

#include "base/error.h"

namespace ingot {

/// The accessors raise Invalid for a value that does not have their meaning.
struct Given {
  using List = std::vector<Given>;

  /// The last holds an array, which is a Tensor.
  std::variant<bool, std::int64_t, double, std::string, List, std::any> value;
  /// Of an entry of a mapping.
  std::optional<std::string> key;

  bool truth() const;

  /// Never empty, so that an unset shell variable does not pass for an absent flag.
  std::string text() const;

  template <class Number>
  Number number() const {
    const auto* whole = std::get_if<std::int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    if (whole != nullptr) return static_cast<Number>(*whole);
    if (real != nullptr && std::is_floating_point_v<Number>) return static_cast<Number>(*real);
    const std::optional<Number> parsed =
        real != nullptr ? std::nullopt : parse_number<Number>(word());
    require(parsed.has_value(), "{} is not a {}number", quote(text()),
            std::is_integral_v<Number> ? "whole " : "");
    return *parsed;
  }

  /// A single value is a list of one.
  List items() const;

  /// The same, but text is cut at each separator.
  List parts(char separator) const;

  /// The items, each with its key. Text is cut at its first "=", or its last with `last`, and has
  /// no key without one.
  List entries(bool last = false) const;

  /// Raises Invalid if it has no key.
  const std::string& name() const;

 private:
  /// The text without the spaces and the plus sign that may lead a number.
  std::string word() const;
};

}  // namespace ingot
