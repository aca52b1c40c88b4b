#include <cstring>

#include "runtime/format/decode.h"
#include "runtime/format/layout.h"
#include "tests/fuzz/fuzzer/mutators.h"

namespace ingot::fuzz {
namespace {

using format::tables_of;

/// Where the file holds a number, which may be unaligned.
template <class T>
class Place {
 public:
  explicit Place(const void* address) : address_(const_cast<void*>(address)) {}

  T get() const {
    T value{};
    std::memcpy(&value, address_, sizeof(T));
    return value;
  }
  void set(T value) const { std::memcpy(address_, &value, sizeof(T)); }

 private:
  void* address_;
};

template <class T>
using Places = std::vector<Place<T>>;

/// The numbers in a file, by what they mean.
class Numbers {
 public:
  Numbers(const format::Graph& graph, std::span<char> weights) : weights_(weights) { add(graph); }

  Places<std::int64_t> sizes;
  /// In attributes and in small constants.
  Places<std::int64_t> integers;
  Places<float> floats;
  Places<std::int32_t> values;
  Places<std::uint8_t> element_types;
  Places<std::uint32_t> lengths;

 private:
  /// A field that has its default value is not in the file.
  template <class T>
  static void add_field(Places<T>& places, const void* table, flatbuffers::voffset_t field) {
    const std::uint8_t* address =
        static_cast<const flatbuffers::Table*>(table)->GetAddressOf(field);
    if (address != nullptr) places.emplace_back(address);
  }

  template <class T>
  void add_vector(Places<T>& places, const flatbuffers::Vector<T>* vector) {
    if (vector == nullptr) return;
    lengths.emplace_back(vector);
    for (std::size_t i = 0; i < vector->size(); ++i) {
      places.emplace_back(vector->Data() + (i * sizeof(T)));
    }
  }

  template <class T>
  void add_first_elements(Places<T>& places, const format::Tensor& tensor) {
    constexpr std::size_t kMost = 8;
    const Extents shape = format::decode_numbers(tensor.shape());
    const std::size_t count = shape.empty() ? 1 : std::min<std::size_t>(shape.back(), kMost);
    if (tensor.element() != static_cast<int>(element_type_of<T>()) ||
        tensor.offset() > weights_.size()) {
      return;
    }
    const std::span<char> bytes = weights_.subspan(tensor.offset());
    for (std::size_t i = 0; i < std::min(count, bytes.size() / sizeof(T)); ++i) {
      places.emplace_back(&bytes[i * sizeof(T)]);
    }
  }

  void add(const format::Tensor* tensor) {
    if (tensor == nullptr) return;
    add_field(element_types, tensor, format::Tensor::VT_ELEMENT);
    add_vector(sizes, tensor->shape());
    add_first_elements(integers, *tensor);
    add_first_elements(floats, *tensor);
  }

  void add(const format::Node& node) {
    add_vector(values, node.inputs());
    if (node.attributes() != nullptr) lengths.emplace_back(node.attributes());
    if (node.outputs() != nullptr) lengths.emplace_back(node.outputs());
    for (const format::Attribute* attribute : tables_of(node.attributes())) {
      add_vector(integers, attribute->integers());
      add_vector(floats, attribute->floats());
      add(attribute->tensor());
    }
    for (const format::Graph* body : tables_of(node.bodies())) add(*body);
  }

  void add(const format::Graph& graph) {
    for (const format::Input* input : tables_of(graph.inputs())) {
      add_field(element_types, input->type(), format::Type::VT_ELEMENT);
      if (input->type()->shape() != nullptr) lengths.emplace_back(input->type()->shape());
      for (const format::Dim* dim : tables_of(input->type()->shape())) {
        add_field(sizes, dim, format::Dim::VT_SIZE);
      }
    }
    for (const format::Constant* constant : tables_of(graph.constants())) add(constant->tensor());
    for (const format::Node* node : tables_of(graph.nodes())) add(*node);
    for (const format::Output* output : tables_of(graph.outputs())) {
      add_field(values, output, format::Output::VT_VALUE);
    }
  }

  std::span<char> weights_;
};

/// Gives one number a new value, and at times all that equal it, so that they still fit together.
template <class T>
void change(const Places<T>& places, bool with_equals, Chance& chance,
            const std::function<T(T)>& new_value) {
  if (places.empty()) return;
  const Place<T>& chosen = chance.pick(places);
  const T old = chosen.get();
  chosen.set(new_value(old));
  for (const Place<T>& other : places) {
    if (with_equals && other.get() == old) other.set(chosen.get());
  }
}

void change_a_number(const Numbers& numbers, Chance& chance) {
  constexpr std::size_t kElementTypes = 27;
  const auto integer = [&](std::int64_t old) { return chance.integer(old); };
  switch (chance.below(10)) {
    case 0:
    case 1:
    case 2:
      return change<std::int64_t>(numbers.sizes, !chance.one_in(3), chance, integer);
    case 3:
      return change<float>(numbers.floats, false, chance, [&](float) { return chance.real(); });
    case 4:
      return change<std::int32_t>(numbers.values, false, chance, [&](std::int32_t) {
        return chance.one_in(4) ? format::kOmittedInput : chance.pick(numbers.values).get();
      });
    case 5:
      return change<std::uint8_t>(numbers.element_types, chance.one_in(2), chance,
                                  [&](std::uint8_t) { return chance.below(kElementTypes); });
    case 6:
      return change<std::uint32_t>(numbers.lengths, false, chance,
                                   [&](std::uint32_t old) { return chance.below(old + 2); });
    default:
      return change<std::int64_t>(numbers.integers, chance.one_in(8), chance, integer);
  }
}

}  // namespace

bool mutate_ingot(std::span<char> file, Chance& chance) {
  format::Header header;
  if (file.size() < sizeof(header)) return false;
  std::memcpy(&header, file.data(), sizeof(header));
  const std::span<char> rest = file.subspan(sizeof(header));
  const std::span<char> graph = rest.first(std::min(header.graph_size, rest.size()));
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(graph.data()), graph.size());
  if (!format::VerifyModelBuffer(verifier)) return false;
  if (chance.one_in(4)) {
    chance.mutate_in_place(chance.one_in(4) ? file : graph);
  } else {
    change_a_number({*format::GetModel(graph.data())->graph(), rest.subspan(graph.size())}, chance);
  }
  return true;
}

}  // namespace ingot::fuzz
