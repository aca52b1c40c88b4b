#include "pipeline/options/values.h"

#include <utility>

#include "base/error.h"
#include "base/file_kind.h"
#include "ir/convert.h"
#include "ir/npy.h"

namespace ingot {
namespace {

template <class T>
std::optional<Tensor> parse_list(std::string_view text) {
  std::vector<T> numbers;
  for (const std::string& part : split(text, ',')) {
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

Extents OptionType<Extents>::read(const Given& given) {
  Extents extents;
  const auto read_sizes = [&] {
    for (const Given& part : given.parts('x')) {
      extents.push_back(part.number<std::int64_t>());
      require(extents.back() >= 0, "{} is not a size", extents.back());
    }
  };
  const auto* text = std::get_if<std::string>(&given.value);
  with_context(
      [&] {
        return (text != nullptr ? quote(*text) : "it") + " is not a shape such as 1x3x224x224";
      },
      read_sizes);
  return extents;
}

std::set<std::string> fed_back(const StateLinks& links) {
  std::set<std::string> outputs;
  for (const auto& [output, input] : links) outputs.insert(output);
  return outputs;
}

std::string extents_text(const Extents& extents) { return list_text(extents, "x"); }

StateLinks OptionType<StateLinks>::read(const Given& given) {
  StateLinks links;
  for (const Given& entry : given.entries()) links.emplace_back(entry.name(), entry.text());
  return links;
}

std::optional<double> OutputLimits::of(const std::string& output) const {
  const auto own = by_output.find(output);
  return own != by_output.end() ? own->second : all;
}

OutputLimits OptionType<OutputLimits>::read(const Given& given) {
  OutputLimits limits;
  for (const Given& entry : given.entries(/*last=*/true)) {
    const auto limit = entry.number<double>();
    const bool is_new = entry.key ? limits.by_output.emplace(*entry.key, limit).second
                                  : !std::exchange(limits.all, limit);
    require(is_new, "{} repeats an earlier limit", limit);
  }
  return limits;
}

Tensor OptionType<Tensor>::read(const Given& given) {
  // It becomes a constant, which outlives the call that lent it.
  if (const auto* array = std::get_if<std::any>(&given.value))
    return std::any_cast<Tensor>(*array).clone();
  const std::string text = given.text();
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
  const std::vector<std::string> parts = split(text, ' ');
  for (const ElementType type : kAllTypes.members()) {
    if (parts.size() != 3 || parts[0] != to_string(type)) continue;
    const std::optional<Tensor> numbers = kIntegers.contains(type)
                                              ? parse_list<std::int64_t>(parts[2])
                                              : parse_list<double>(parts[2]);
    if (numbers) return convert(numbers->reshaped(OptionType<Extents>::read({parts[1]})), type);
  }
  invalid("{} is not a tensor", quote(text));
}

}  // namespace ingot
