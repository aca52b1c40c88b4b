// The types of a tensor's elements, and sets of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace ingot {

/// Numbered as in ONNX's `TensorProto.DataType`. `.ingot` files store these numbers.
enum class ElementType : std::uint8_t {
  Undefined = 0,
  F32 = 1,
  U8 = 2,
  I8 = 3,
  U16 = 4,
  I16 = 5,
  I32 = 6,
  I64 = 7,
  Bool = 9,
  F16 = 10,
  F64 = 11,
  U32 = 12,
  U64 = 13,
  BF16 = 16,
  F8E4M3FN = 17,
  F8E4M3FNUZ = 18,
  F8E5M2 = 19,
  F8E5M2FNUZ = 20,
  U4 = 21,
  I4 = 22,
  F4E2M1 = 23,
  F8E8M0 = 24,
  U2 = 25,
  I2 = 26,
};

/// Raises Unsupported for strings and complex numbers, and Invalid for what ONNX does not define.
ElementType element_type_from_number(std::int64_t number);

/// As in "f32", "u8" and "bool".
std::string to_string(ElementType type);

/// Bits of information in an element.
int bit_width(ElementType type);

/// Bytes that an element takes in a Tensor. Types below 8 bits take one each, sign-extended.
std::size_t byte_width(ElementType type);

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<ElementType> types) {
    for (const ElementType type : types) bits_ |= bit(type);
  }
  constexpr bool contains(ElementType type) const { return (bits_ & bit(type)) != 0; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  constexpr bool operator==(const TypeSet&) const = default;
  std::vector<ElementType> members() const;

 private:
  static constexpr std::uint64_t bit(ElementType type) {
    return std::uint64_t{1} << static_cast<unsigned>(type);
  }
  std::uint64_t bits_ = 0;
};

std::string to_string(TypeSet types);

inline constexpr TypeSet kHalfFloats{ElementType::F16, ElementType::BF16};
inline constexpr TypeSet kFloats = kHalfFloats | TypeSet{ElementType::F32, ElementType::F64};
inline constexpr TypeSet kSignedIntegers{ElementType::I8, ElementType::I16, ElementType::I32,
                                         ElementType::I64};
inline constexpr TypeSet kUnsignedIntegers{ElementType::U8, ElementType::U16, ElementType::U32,
                                           ElementType::U64};
inline constexpr TypeSet kIntegers = kSignedIntegers | kUnsignedIntegers;
inline constexpr TypeSet kNumbers = kFloats | kIntegers;
inline constexpr TypeSet kBooleans{ElementType::Bool};
inline constexpr TypeSet kTinyFloats{ElementType::F8E4M3FN, ElementType::F8E4M3FNUZ,
                                     ElementType::F8E5M2,   ElementType::F8E5M2FNUZ,
                                     ElementType::F8E8M0,   ElementType::F4E2M1};
inline constexpr TypeSet kTinyIntegers{ElementType::U4, ElementType::I4, ElementType::U2,
                                       ElementType::I2};
inline constexpr TypeSet kAllTypes = kNumbers | kBooleans | kTinyFloats | kTinyIntegers;

/// The element type that the C++ type T holds.
template <class T>
consteval ElementType element_type_of() {
  if constexpr (std::is_same_v<T, float>) {
    return ElementType::F32;
  } else if constexpr (std::is_same_v<T, double>) {
    return ElementType::F64;
  } else if constexpr (std::is_same_v<T, bool>) {
    return ElementType::Bool;
  } else {
    static_assert(std::is_integral_v<T>);
    constexpr bool kSigned = std::is_signed_v<T>;
    switch (sizeof(T)) {
      case 1:
        return kSigned ? ElementType::I8 : ElementType::U8;
      case 2:
        return kSigned ? ElementType::I16 : ElementType::U16;
      case 4:
        return kSigned ? ElementType::I32 : ElementType::U32;
      default:
        return kSigned ? ElementType::I64 : ElementType::U64;
    }
  }
}

}  // namespace ingot
