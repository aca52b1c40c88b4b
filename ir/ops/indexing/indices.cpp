#include "ir/ops/indexing/indices.h"

#include "ir/convert.h"

namespace ingot {

std::int64_t check_element_indices(const Operands& in, std::int64_t axis) {
  in.require_element(1, kIndexTypes);
  in.require_rank(1, in.rank(0));
  const std::int64_t indexed = normalize_axis(axis, in.rank(0));
  for (std::int64_t k = 0; k < in.rank(0); ++k) {
    const Dim spare = in.dims(0)[k] - in.dims(1)[k];
    require(k == indexed || !spare.is_number() || spare.number() >= 0,
            "the indices are larger than the data on axis {}", k);
  }
  return indexed;
}

Extents element_offsets(const Extents& data, const Tensor& indices, std::int64_t axis) {
  const std::int64_t indexed = normalize_axis(axis, std::ssize(data));
  Extents strides = strides_of(data);
  const std::int64_t stride = strides[indexed];
  strides[indexed] = 0;
  Extents offsets = to_vector<std::int64_t>(indices);
  auto offset = offsets.begin();
  for_each_index(indices.shape(), [&](const Extents& position) {
    *offset = offset_of(position, strides) + (normalize_index(*offset, data[indexed]) * stride);
    ++offset;
  });
  return offsets;
}

std::optional<Dims> check_tuple_indices(const Operands& in, std::int64_t batch_dims) {
  in.require_element(1, kIndexTypes);
  const Dims& data = in.dims(0);
  require(in.rank(0) > 0 && in.rank(1) > 0, "neither the data nor the indices may be a scalar");
  require(batch_dims >= 0 && batch_dims < std::min(in.rank(0), in.rank(1)),
          "batch_dims is {}, but must be below the rank of both inputs", batch_dims);
  Dims shape = in.dims(1);
  const Dim length = shape.back();
  shape.pop_back();
  for (std::int64_t k = 0; k < batch_dims; ++k) {
    shape[k] = unify(shape[k], data[k], "the batch sizes of data and indices");
  }
  if (!length.is_number()) return std::nullopt;
  require(length.number() <= in.rank(0) - batch_dims,
          "each index has {} entries, but there are only {} axes to index", length,
          in.rank(0) - batch_dims);
  shape.insert(shape.end(), data.begin() + batch_dims + length.number(), data.end());
  return shape;
}

Runs tuple_runs(const Extents& data, const Tensor& indices, std::int64_t batch_dims) {
  const std::int64_t rank = std::ssize(data);
  const std::int64_t length = indices.shape().back();
  Runs runs{{}, element_count(data, batch_dims + length, rank)};
  if (runs.length == 0 && length == 0) return runs;
  const std::int64_t count = element_count(indices.shape(), 0, indices.rank() - 1);
  const std::int64_t per_batch = element_count(indices.shape(), batch_dims, indices.rank() - 1);
  const Extents entries = to_vector<std::int64_t>(indices);
  runs.offsets.reserve(count);
  for (std::int64_t tuple = 0; tuple < count; ++tuple) {
    std::int64_t run = tuple / per_batch;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t size = data[batch_dims + k];
      run = (run * size) + normalize_index(entries[(tuple * length) + k], size);
    }
    runs.offsets.push_back(run * runs.length);
  }
  return runs;
}

void gather_runs(const Tensor& source, const Runs& runs, Tensor& target) {
  const std::size_t width = byte_width(source.type());
  std::byte* next = target.mutable_data();
  for (const std::int64_t offset : runs.offsets) {
    next = std::copy_n(source.data() + (offset * width), runs.length * width, next);
  }
}

void take_into(const Tensor& source, const Extents& positions, std::int64_t axis, Tensor& target) {
  if (target.size() == 0) return;
  const AxisSplit split(source.shape(), axis);
  const std::size_t slab = split.inner * byte_width(source.type());
  std::byte* next = target.mutable_data();
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (const std::int64_t position : positions) {
      next = std::copy_n(source.data() + (((outer * split.size) + position) * slab), slab, next);
    }
  }
}

Tensor take(const Tensor& source, const Extents& positions, std::int64_t axis) {
  Extents shape = source.shape();
  shape[axis] = std::ssize(positions);
  Tensor target = Tensor::uninitialized(source.type(), std::move(shape));
  take_into(source, positions, axis, target);
  return target;
}

}  // namespace ingot
