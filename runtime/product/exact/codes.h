// Quantized integers of up to 8 bits, which take a byte each.
#pragma once

#include "ir/tensor.h"

namespace ingot {

constexpr bool has_signed_codes(ElementType type) {
  return type == ElementType::I8 || type == ElementType::I4 || type == ElementType::I2;
}

struct Codes {
  const std::byte* bytes = nullptr;
  bool is_signed = false;

  static Codes of(const Tensor& tensor) { return {tensor.data(), has_signed_codes(tensor.type())}; }

  Codes operator+(std::int64_t offset) const { return {bytes + offset, is_signed}; }
  int operator[](std::int64_t i) const {
    return is_signed ? std::to_integer<std::int8_t>(bytes[i]) : std::to_integer<int>(bytes[i]);
  }
};

struct CodeRange {
  int lowest;
  int highest;

  static CodeRange of(ElementType type) {
    const int count = 1 << bit_width(type);
    const int lowest = has_signed_codes(type) ? -count / 2 : 0;
    return {lowest, lowest + count - 1};
  }
};

}  // namespace ingot
