// Reads weights that are codes, and their scales. A word holds neighbouring signed codes of one
// column, the first in the lowest bits. Include it as lanes-inl.h is included.
#if defined(INGOT_PRODUCT_CODE_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INGOT_PRODUCT_CODE_WORDS_INL_H
#undef INGOT_PRODUCT_CODE_WORDS_INL_H
#else
#define INGOT_PRODUCT_CODE_WORDS_INL_H
#endif

#include "runtime/product/tile_loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ingot::HWY_NAMESPACE {

using Integers = hn::Vec<decltype(kIntegerLanes)>;
inline constexpr hn::Rebind<std::int8_t, Lanes> kSignedByteLanes;
inline constexpr int kWordBits = 32;

HWY_INLINE Integers all_words(std::uint32_t bits) {
  return hn::Set(kIntegerLanes, static_cast<std::int32_t>(bits));
}

HWY_INLINE Integers load_code_words(const float* words) {
  return hn::BitCast(kIntegerLanes, hn::Load(kFloatLanes, words));
}

/// The scales of one block of a panel.
class BlockScales {
 public:
  HWY_INLINE BlockScales(const gemm::CodeScales& codes, std::int64_t block, std::int64_t width)
      : words_(codes.scales + ((codes.are_short ? block / 2 : block) * width)),
        width_(width),
        shift_(codes.are_short && block % 2 == 0 ? kWordBits / 2 : 0),
        mask_(codes.are_short ? 0xFFFF0000 : 0xFFFFFFFF) {}

  HWY_INLINE Floats operator[](std::int64_t column) const {
    const Integers words = hn::ShiftLeftSame(load_code_words(words_ + column), shift_);
    return hn::BitCast(kFloatLanes, hn::And(words, all_words(mask_)));
  }

  HWY_INLINE void prefetch_later_ones() const { prefetch_weights_after(words_, width_); }

 private:
  const float* words_;
  std::int64_t width_;
  int shift_;
  std::uint32_t mask_;
};

#if HWY_TARGET <= HWY_AVX2

/// Four codes of each word as unsigned bytes. Of eight, the even ones or with `odd` the others.
template <int Bits>
HWY_INLINE Floats unsigned_codes(const float* words, int odd) {
  if constexpr (Bits == 8)
    return hn::BitCast(kFloatLanes, hn::Xor(load_code_words(words), all_words(0x80808080)));
  const Integers codes =
      odd != 0 ? hn::ShiftRight<4>(load_code_words(words)) : load_code_words(words);
  return hn::BitCast(kFloatLanes,
                     hn::And(hn::Xor(codes, all_words(0x88888888)), all_words(0x0F0F0F0F)));
}

/// A vector of data, in the order in which `unsigned_codes` gives its weights.
template <int Bits>
HWY_INLINE Floats load_in_code_order(const float* values) {
  static constexpr std::array<std::int32_t, 16> kEvenFirst{0, 2,  4,  6,  1, 3,  5,  7,
                                                           8, 10, 12, 14, 9, 11, 13, 15};
  const Floats x = hn::LoadU(kFloatLanes, values);
  if constexpr (Bits == 8) return x;
  return hn::TableLookupLanes(x, hn::SetTableIndices(kFloatLanes, kEvenFirst.data()));
}

/// Needs VNNI. A word of `data` is four signed bytes. All travel as the bits of floats, since GCC
/// does not keep a tile of integer vectors in registers.
HWY_INLINE void add_byte_products(Floats codes, Floats data, Floats& sums) {
  asm volatile(INGOT_VNNI_ENCODING "vpdpbusd %2, %1, %0"
               : "+v"(sums.raw)
               : "v"(codes.raw), "v"(data.raw));
}

#endif

}  // namespace ingot::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
