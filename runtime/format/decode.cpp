#include "runtime/format/decode.h"

#include "runtime/format/layout.h"

namespace ingot::format {
namespace {

/// Kernels rely on bools being 0 or 1, and on narrow types keeping to their bits.
void require_valid_elements(const ingot::Tensor& tensor) {
  const int bits = tensor.type() == ElementType::Bool ? 1 : bit_width(tensor.type());
  if (bits >= 8) return;
  const bool is_signed = tensor.type() == ElementType::I4 || tensor.type() == ElementType::I2;
  const int lowest = is_signed ? -(1 << (bits - 1)) : 0;
  const int highest = lowest + (1 << bits) - 1;
  for (const int element : tensor.bits<std::int8_t>()) {
    require(element >= lowest && element <= highest, "a constant {} holds the value {}", tensor,
            element);
  }
}

ingot::Dim decode_dim(const Dim& stored) {
  if (stored.size() >= 0) return stored.size();
  const std::string symbol = flatbuffers::GetString(stored.symbol());
  return symbol.empty() ? ingot::Dim() : ingot::Dim::symbol(symbol);
}

template <class T>
T only(std::vector<T> values) {
  require(values.size() == 1, "it has {} values in place of one", values.size());
  return std::move(values.front());
}

ingot::Attribute decode_attribute(const Attribute& stored, const SharedBytes& weights) {
  switch (stored.kind()) {
    case AttributeKind::Integer:
      return only(decode_numbers(stored.integers()));
    case AttributeKind::Float:
      return only(decode_numbers(stored.floats()));
    case AttributeKind::String:
      return only(decode_strings(stored.strings()));
    case AttributeKind::Tensor:
      require(stored.tensor() != nullptr, "its tensor is missing");
      if (stored.tensor()->element() == 0) return ingot::Tensor();
      return decode_tensor(*stored.tensor(), weights);
    case AttributeKind::Integers:
      return decode_numbers(stored.integers());
    case AttributeKind::Floats:
      return decode_numbers(stored.floats());
    case AttributeKind::Strings:
      return decode_strings(stored.strings());
  }
  invalid("it is of the unknown kind {}", static_cast<int>(stored.kind()));
}

}  // namespace

std::vector<std::string> decode_strings(const Strings* stored) {
  std::vector<std::string> strings;
  for (const flatbuffers::String* text : tables_of(stored)) strings.push_back(text->str());
  return strings;
}

ingot::Tensor decode_tensor(const Tensor& stored, const SharedBytes& weights) {
  const ElementType type = element_type_from_number(stored.element());
  Extents shape = decode_numbers(stored.shape());
  const std::uint64_t offset = stored.offset();
  require(offset % kAlignment == 0 && offset <= weights.bytes.size() &&
              byte_size(type, shape) <= weights.bytes.size() - offset,
          "a constant {}{} at offset {} does not lie in the {} bytes of weights, or is unaligned",
          type, shape, offset, weights.bytes.size());
  ingot::Tensor tensor =
      ingot::Tensor::wrap(type, std::move(shape), weights.bytes.data() + offset, weights.owner);
  require_valid_elements(tensor);
  return tensor;
}

ingot::Type decode_type(const Type& stored) {
  ingot::Type type{.element = element_type_from_number(stored.element()),
                   .is_sequence = stored.is_sequence(),
                   .is_optional = stored.is_optional()};
  if (!stored.is_ranked()) return type;
  type.shape.emplace();
  for (const Dim* dim : tables_of(stored.shape())) type.shape->push_back(decode_dim(*dim));
  return type;
}

ValueOrigin decode_origin(const Origin& stored) {
  ValueOrigin origin{flatbuffers::GetString(stored.tensor()), decode_numbers(stored.permutation()),
                     decode_numbers(stored.channel_scale())};
  Permutation axes = origin.permutation;
  std::ranges::sort(axes);
  require(axes == identity_permutation(std::ssize(axes)), "the tensor {} has the permutation {}",
          quote(origin.tensor), origin.permutation);
  return origin;
}

Attributes decode_attributes(const Node& stored, const SharedBytes& weights) {
  Attributes attributes;
  for (const Attribute* attribute : tables_of(stored.attributes())) {
    const std::string name = flatbuffers::GetString(attribute->name());
    with_context([&] { return "attribute " + quote(name); },
                 [&] {
                   require(attributes.emplace(name, decode_attribute(*attribute, weights)).second,
                           "it is stored twice");
                 });
  }
  return attributes;
}

}  // namespace ingot::format
