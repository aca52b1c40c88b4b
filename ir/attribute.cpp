#include "ir/attribute.h"

#include <cmath>

namespace ingot {
namespace {

using Integers = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

std::optional<std::vector<double>> as_numbers(const Attribute& attribute) {
  using Numbers = std::vector<double>;
  if (const auto* one = std::get_if<std::int64_t>(&attribute)) return Numbers{double(*one)};
  if (const auto* one = std::get_if<float>(&attribute)) return Numbers{*one};
  if (const auto* all = std::get_if<Integers>(&attribute)) return Numbers(all->begin(), all->end());
  if (const auto* all = std::get_if<Floats>(&attribute)) return Numbers(all->begin(), all->end());
  return std::nullopt;
}

/// The attribute as a T, if it holds the same numbers in another form.
template <class T>
std::optional<T> reinterpret(const Attribute& attribute) {
  const std::optional<std::vector<double>> numbers = as_numbers(attribute);
  if (!numbers) return std::nullopt;
  constexpr bool kIntegral = std::is_same_v<T, std::int64_t> || std::is_same_v<T, Integers>;
  const auto is_whole = [](double x) { return x == std::trunc(x) && std::abs(x) <= 0x1p53; };
  if (kIntegral && !std::ranges::all_of(*numbers, is_whole)) return std::nullopt;
  if constexpr (std::is_arithmetic_v<T>) {
    if (numbers->size() == 1) return static_cast<T>(numbers->front());
  } else if constexpr (std::is_same_v<T, Integers> || std::is_same_v<T, Floats>) {
    return T(numbers->begin(), numbers->end());
  }
  return std::nullopt;
}

std::string describe_item(std::int64_t item) { return std::to_string(item); }
std::string describe_item(float item) { return formatted("{}", item); }
std::string describe_item(const std::string& item) { return quote(item); }
std::string describe_item(const Tensor& item) { return to_string(item); }

template <class T>
std::string describe_item(const std::vector<T>& items) {
  Strings parts;
  for (const T& item : items) parts.push_back(describe_item(item));
  return "[" + join(parts) + "]";
}

}  // namespace

std::string describe(const Attribute& attribute) {
  return std::visit([](const auto& item) { return describe_item(item); }, attribute);
}

void AttributeWriter::put(std::string_view name, Attribute attribute) {
  attributes_.emplace(name, std::move(attribute));
}

AttributeReader::AttributeReader(Attributes attributes, Notes notes)
    : remaining_(std::move(attributes)), notes_(std::move(notes)) {}

void AttributeReader::require_all_read() const {
  if (!remaining_.empty()) {
    unsupported("the attribute {} is not known for this operator",
                quote(remaining_.begin()->first));
  }
}

template <class T>
T AttributeReader::extract(std::string_view name, std::string_view expected) {
  Attribute attribute = std::move(remaining_.extract(remaining_.find(name)).mapped());
  if (T* exact = std::get_if<T>(&attribute)) return std::move(*exact);
  const std::string complaint = formatted("the attribute {} should be {}, but is {}", quote(name),
                                          expected, describe(attribute));
  std::optional<T> converted = reinterpret<T>(attribute);
  if (!converted) invalid("{}", complaint);
  if (notes_) notes_(complaint + " of another type; it was converted");
  return std::move(*converted);
}

void AttributeReader::read(std::string_view name, std::int64_t& field) {
  field = extract<std::int64_t>(name, "an integer");
}

void AttributeReader::read(std::string_view name, bool& field) {
  field = extract<std::int64_t>(name, "0 or 1") != 0;
}

void AttributeReader::read(std::string_view name, float& field) {
  field = extract<float>(name, "a float");
}

void AttributeReader::read(std::string_view name, std::string& field) {
  field = extract<std::string>(name, "a string");
}

void AttributeReader::read(std::string_view name, Tensor& field) {
  field = extract<Tensor>(name, "a tensor");
}

void AttributeReader::read(std::string_view name, ElementType& field) {
  const auto number = extract<std::int64_t>(name, "an element type");
  field = number == 0 ? ElementType::Undefined : element_type_from_number(number);
}

void AttributeReader::read(std::string_view name, Integers& field) {
  field = extract<Integers>(name, "a list of integers");
}

void AttributeReader::read(std::string_view name, Floats& field) {
  field = extract<Floats>(name, "a list of floats");
}

void AttributeReader::read(std::string_view name, Strings& field) {
  field = extract<Strings>(name, "a list of strings");
}

std::size_t AttributeReader::read_choice(std::string_view name,
                                         std::span<const std::string_view> choices) {
  const auto choice = extract<std::string>(name, "a string");
  const auto found = std::ranges::find(choices, choice);
  if (found == choices.end()) {
    invalid("the attribute {} is {}, but must be one of {}", quote(name), quote(choice),
            join({choices.begin(), choices.end()}));
  }
  return found - choices.begin();
}

}  // namespace ingot
