#include "ir/element_type.h"

#include <array>

#include "base/error.h"

namespace ingot {
namespace {

struct Description {
  std::string_view name;
  int bits;  ///< 0 for a type that Ingot does not compute with.
};

/// Indexed by the type's number.
constexpr std::array<Description, 27> kDescriptions{{
    {"undefined", 0},  {"f32", 32},  {"u8", 8},       {"i8", 8},         {"u16", 16},
    {"i16", 16},       {"i32", 32},  {"i64", 64},     {"string", 0},     {"bool", 8},
    {"f16", 16},       {"f64", 64},  {"u32", 32},     {"u64", 64},       {"complex64", 0},
    {"complex128", 0}, {"bf16", 16}, {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e5m2", 8},
    {"f8e5m2fnuz", 8}, {"u4", 4},    {"i4", 4},       {"f4e2m1", 4},     {"f8e8m0", 8},
    {"u2", 2},         {"i2", 2},
}};

const Description& describe(ElementType type) {
  return kDescriptions.at(static_cast<std::size_t>(type));
}

}  // namespace

ElementType element_type_from_number(std::int64_t number) {
  require(number > 0 && number < std::ssize(kDescriptions), "{} is not an ONNX element type",
          number);
  const Description& description = kDescriptions[number];
  if (description.bits == 0) unsupported("{} tensors are not supported", description.name);
  return static_cast<ElementType>(number);
}

std::string to_string(ElementType type) { return std::string(describe(type).name); }

int bit_width(ElementType type) { return describe(type).bits; }

std::size_t byte_width(ElementType type) { return (bit_width(type) + 7) / 8; }

std::vector<ElementType> TypeSet::members() const {
  std::vector<ElementType> types;
  for (std::size_t number = 0; number < kDescriptions.size(); ++number) {
    const auto type = static_cast<ElementType>(number);
    if (contains(type)) types.push_back(type);
  }
  return types;
}

std::string to_string(TypeSet types) {
  std::vector<std::string> names;
  for (const ElementType type : types.members()) names.push_back(to_string(type));
  return join(names);
}

}  // namespace ingot
