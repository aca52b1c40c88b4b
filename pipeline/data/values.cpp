#include "pipeline/data/values.h"

#include <charconv>
#include <optional>
#include <ranges>

#include "ir/convert.h"
#include "ir/error.h"
#include "ir/file_kind.h"
#include "ir/npy.h"

namespace ingot {
namespace {

std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

template <class T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const char* end = std::to_address(text.end());
  const auto [stop, failure] = std::from_chars(std::to_address(text.begin()), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

template <class T>
std::optional<Tensor> parse_list(std::string_view text) {
  std::vector<T> numbers;
  for (const std::string_view part : split_at(',', text)) {
    const std::optional<T> number =
        part == "true" || part == "false" ? T(part == "true") : parse_number<T>(part);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return Tensor::vector(numbers);
}

template <class T>
std::string list_text(const std::vector<T>& numbers, std::string_view separator) {
  std::vector<std::string> parts;
  for (const T number : numbers) parts.push_back(formatted("{}", number));
  return join(parts, separator);
}

}  // namespace

std::int64_t parse_size(std::string_view text) {
  const std::optional<std::int64_t> size = parse_number<std::int64_t>(text);
  require(size && *size >= 0, "{} is not a size", quote(text));
  return *size;
}

Extents parse_extents(std::string_view text) {
  Extents extents;
  for (const std::string_view part : split_at('x', text)) {
    extents.push_back(
        with_context([&] { return quote(text) + " is not a shape such as 1x3x224x224"; },
                     [&] { return parse_size(part); }));
  }
  return extents;
}

std::string extents_text(const Extents& extents) { return list_text(extents, "x"); }

Tensor parse_value(std::string_view text) {
  if (has_ending(text, ".npy")) return read_npy(text);
  std::optional<Tensor> numbers = parse_list<std::int64_t>(text);
  if (!numbers) numbers = parse_list<double>(text);
  require(numbers && numbers->size() > 0, "{} is not a number or a list of numbers", quote(text));
  return numbers->size() == 1 ? numbers->reshaped({}) : *numbers;
}

std::string tensor_text(const Tensor& tensor) {
  return join({to_string(tensor.type()), extents_text(tensor.shape()),
               kIntegers.contains(tensor.type()) ? list_text(to_vector<std::int64_t>(tensor), ",")
                                                 : list_text(to_vector<double>(tensor), ",")},
              " ");
}

Tensor parse_tensor(std::string_view text) {
  const std::vector<std::string_view> parts = split_at(' ', text);
  for (const ElementType type : kAllTypes.members()) {
    if (parts.size() != 3 || parts[0] != to_string(type)) continue;
    const std::optional<Tensor> numbers = kIntegers.contains(type)
                                              ? parse_list<std::int64_t>(parts[2])
                                              : parse_list<double>(parts[2]);
    if (numbers) return convert(numbers->reshaped(parse_extents(parts[1])), type);
  }
  invalid("{} is not a tensor", quote(text));
}

}  // namespace ingot
