// The weights of a product, in the order in which it reads them.
//
// They are a matrix of words: a word is one f32, or integers that follow each other along the
// depth. A panel holds a few vectors of neighbouring columns, side by side for each step along the
// depth. The last vector is filled up with zeros.
//
// A product with very few columns would load a number for each multiplication, and leave lanes
// idle. Its f32 weights can be paired: two steps along the depth then share the vectors.
#pragma once

#include "runtime/cpu/machine.h"
#include "runtime/cpu/sizes.h"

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

  /// The same in the caller's memory, of `bytes_for` at kTensorAlignment.
  Panels(std::int64_t depth, std::int64_t columns, std::byte* memory);
  static std::int64_t bytes_for(std::int64_t depth, std::int64_t columns) {
    return aligned_size(depth * whole_vectors(columns) * kWordBytes);
  }

  /// From words [depth, columns].
  static Panels from_rows(const void* words, std::int64_t depth, std::int64_t columns);

  /// From bytes [4 * depth, columns].
  static Panels from_byte_rows(const void* bytes, std::int64_t depth, std::int64_t columns);

  /// From words [columns, depth / taps, taps]. The tap becomes the outer part of the depth.
  static Panels from_columns(const void* words, std::int64_t depth, std::int64_t columns,
                             std::int64_t taps = 1, std::int64_t widest = machine().tile_vectors);

  /// Fill one panel from a matrix of all columns, on the calling thread.
  void fill_from_rows(std::int64_t index, Strided<const float> rows);
  void fill_from_columns(std::int64_t index, Strided<const float> columns, std::int64_t taps = 1);

  /// Undoes `from_rows`, or with `by_column` a `from_columns` of one tap.
  void unpack(std::byte* words, bool by_column) const;

  /// Whether pairing is quicker for so many columns.
  static bool gains_by_pairing(std::int64_t columns);

  /// The paired form. The depth is cut into runs of this length, and each is made even with a zero.
  Panels paired(std::int64_t run_words) const;

  std::int64_t depth() const { return depth_; }
  std::int64_t columns() const { return panels_.back().column + panels_.back().columns; }
  std::int64_t count() const { return std::ssize(panels_); }
  const Panel& operator[](std::int64_t index) const { return panels_[index]; }

  /// Each panel starts where the one before it ends. `count()` gives the end of the last.
  const float* data(std::int64_t index) const { return words_.bits<float>().data() + start(index); }
  float* mutable_data(std::int64_t index) {
    return words_.mutable_bits<float>().data() + start(index);
  }
  std::int64_t bytes() const { return static_cast<std::int64_t>(words_.byte_size()); }

 private:
  void lay_out(std::int64_t columns, std::int64_t widest);

  std::int64_t start(std::int64_t index) const {
    return index < count() ? panels_[index].column * depth_ : words_.size();
  }

  std::int64_t depth_;
  std::vector<Panel> panels_;
  Tensor words_;
};

/// What the codes of one panel are worth. The arrays have one step for each block.
struct CodeScales {
  const float* scales = nullptr;
  const float* zero_points = nullptr;  ///< Optional.
  std::int64_t block_length = 0;
  std::int64_t bits = 0;
  /// The scales are bf16, and a word holds those of two blocks.
  bool are_short = false;
  std::int64_t first_step = 0;  ///< Of the codes at hand.
};

/// A value for each of a product's columns, or with null a zero. Zeros follow, so that a whole
/// vector can be read from any column on.
Tensor padded_columns(const Tensor* values, std::int64_t count);

}  // namespace ingot::gemm
