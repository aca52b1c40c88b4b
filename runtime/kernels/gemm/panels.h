// The weights of a product, in the order in which it reads them.
//
// They are a matrix of words: a word is one f32, or four s8 that follow each other along the depth.
// A panel holds a few vectors of neighbouring columns, side by side for each step along the depth.
// The last vector is filled up with zeros.
//
// A product with very few columns would load a number for each multiplication, and leave lanes
// idle. Its f32 weights can be paired: two steps along the depth then share the vectors.
#pragma once

#include "ir/tensor.h"
#include "runtime/kernels/gemm/machine.h"

namespace ingot::gemm {

inline constexpr std::int64_t kWordBytes = 4;
inline constexpr int kMostPairedVectors = 3;

class Panels {
 public:
  struct Panel {
    std::int64_t column;  ///< The first one.
    std::int64_t columns;
    std::int64_t vectors;  ///< That a row of its sums fills.
    std::int64_t width;    ///< Its words for each step along the depth.
    bool is_paired = false;
  };

  /// Uninitialized. The panels are about equally wide, and have at most `widest` vectors.
  Panels(std::int64_t depth, std::int64_t columns, std::int64_t widest = machine().tile_vectors);

  /// From words [depth, columns].
  static Panels from_rows(const void* words, std::int64_t depth, std::int64_t columns);

  /// From words [columns, depth / taps, taps]. The tap becomes the outer part of the depth.
  static Panels from_columns(const void* words, std::int64_t depth, std::int64_t columns,
                             std::int64_t taps = 1, std::int64_t widest = machine().tile_vectors);

  /// Undoes `from_rows`, or with `by_column` a `from_columns` of one tap.
  void unpack(std::byte* words, bool by_column) const;

  /// Whether pairing is quicker for so many columns.
  static bool gains_by_pairing(std::int64_t columns);

  /// The paired form. The depth is cut into runs of this length, and each is made even with a zero.
  Panels paired(std::int64_t run_words) const;

  std::int64_t depth() const { return depth_; }
  std::int64_t count() const { return std::ssize(panels_); }
  const Panel& operator[](std::int64_t index) const { return panels_[index]; }

  /// Each panel starts where the one before it ends. `count()` gives the end of the last.
  const float* data(std::int64_t index) const { return words_.bits<float>().data() + start(index); }
  float* mutable_data(std::int64_t index) {
    return words_.mutable_bits<float>().data() + start(index);
  }
  std::int64_t bytes() const { return static_cast<std::int64_t>(words_.byte_size()); }

 private:
  std::int64_t start(std::int64_t index) const {
    return index < count() ? panels_[index].column * depth_ : words_.size();
  }

  std::int64_t depth_;
  std::vector<Panel> panels_;
  Tensor words_;
};

/// `count` values for each column of a product, followed by zeros up to a whole vector. With null
/// they are all zero.
Tensor padded_columns(const Tensor* values, std::int64_t count);

}  // namespace ingot::gemm
