// Indices that come from data, and so are checked while a node runs.
#pragma once

#include "base/error.h"
#include "ir/operands.h"

namespace ingot {

inline constexpr TypeSet kIndexTypes{ElementType::I32, ElementType::I64};

/// Maps an index in [-size, size) to [0, size), and raises Invalid for any other.
inline std::int64_t normalize_index(std::int64_t index, std::int64_t size) {
  require(index >= -size && index < size, "the index {} is out of range for a size of {}", index,
          size);
  return index < 0 ? index + size : index;
}

/// Checks input 1 as indices along `axis` of input 0, one for each position, and gives the axis.
std::int64_t check_element_indices(const Operands& in, std::int64_t axis);

/// For such indices, the offset in the data of the element that each one names.
Extents element_offsets(const Extents& data, const Tensor& indices, std::int64_t axis);

/// Checks input 1 as index tuples into input 0, and gives the shape of all that they name. Nothing
/// if the tuples' length is unknown.
std::optional<Dims> check_tuple_indices(const Operands& in, std::int64_t batch_dims);

/// Runs of equal length in a tensor. Both count elements.
struct Runs {
  Extents offsets;
  std::int64_t length = 1;
};

/// For such tuples, the run of the data that each one names.
Runs tuple_runs(const Extents& data, const Tensor& indices, std::int64_t batch_dims);

/// Fills `target` with the runs of `source`, one after the other.
void gather_runs(const Tensor& source, const Runs& runs, Tensor& target);

/// The slices at these positions along a normalized axis, which must lie within it.
Tensor take(const Tensor& source, const Extents& positions, std::int64_t axis);
void take_into(const Tensor& source, const Extents& positions, std::int64_t axis, Tensor& target);

}  // namespace ingot
