// A cache of keys or values in which each item of the batch has its own length.
#pragma once

#include "ir/operator.h"

namespace ingot {

/// Writes fresh rows into a cache [batch, heads, rows, size], for each item at its offset. The
/// scalar `longest` is the past length of the longest item. Output 1 is the cache up to that item's
/// last fresh row. Output 0 also has any rows that the cache had beyond.
struct CacheUpdate {
  static constexpr std::string_view kName = "CacheUpdate";
  static constexpr Signature kSignature{
      .inputs = {4, 4}, .outputs = {2, 2}, .types = kFloats, .traits = Trait::Internal};
  static constexpr std::size_t kPast = 0;
  static constexpr std::size_t kFresh = 1;
  static constexpr std::size_t kOffsets = 2;
  static constexpr std::size_t kLongest = 3;

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out);
};

/// Takes any tensor, a CacheUpdate's offsets and longest item, and caches. Gives the first
/// unchanged, and raises BrokenAssumption unless fresh rows would go at the end of each cache.
struct RequireFullCache {
  static constexpr std::string_view kName = "RequireFullCache";
  static constexpr Signature kSignature{.inputs = {4, kVariadic}, .traits = Trait::Internal};
  /// Of the inputs from here on, only the shape is read.
  static constexpr std::size_t kFirstCache = 3;

  static Types infer(const Operands& in);
  static void evaluate(Inputs in, Outputs out);
};

}  // namespace ingot
