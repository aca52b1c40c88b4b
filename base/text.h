// Building messages. Text that came from a user's file goes through `printable` or `quote`.
#pragma once

#include <charconv>
#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// Escapes control characters and broken UTF-8, so that text cannot steer a terminal.
std::string printable(std::string_view text);

/// The printable text in single quotes.
std::string quote(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Whether the name holds the lower-case word, in any case.
bool mentions(std::string name, std::string_view word);

/// The parts between the separators. An empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

/// Nothing unless all of the text is a number that the type holds.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const end = std::to_address(text.end());
  const auto [stop, failure] = std::from_chars(std::to_address(text.begin()), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// An enum with a `names_of` beside it, which lists its members' names in order.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires { names_of(T{}); };

template <NamedEnum T>
std::string name_of(T member) {
  return std::string(names_of(member)[static_cast<std::size_t>(member)]);
}

/// As in "[1, 3, 224]".
std::string to_string(const std::vector<std::int64_t>& numbers);

/// As in "1 node" and "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

namespace detail {

std::string format_arguments(std::string_view pattern, std::format_args arguments);

template <class T>
decltype(auto) formattable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return (value);
  }
}

template <class... Args>
std::string format_values(std::string_view pattern, const Args&... args) {
  return format_arguments(pattern, std::make_format_args(args...));
}

template <class T>
using Formattable = const std::remove_cvref_t<decltype(formattable(std::declval<const T&>()))>&;

}  // namespace detail

template <class... Args>
using FormatString = std::format_string<detail::Formattable<Args>...>;

/// `std::format` that also takes whatever has a `to_string`, and is compiled only once.
template <class... Args>
std::string formatted(FormatString<Args...> pattern, const Args&... args) {
  return detail::format_values(pattern.get(), detail::formattable(args)...);
}

}  // namespace ingot
