#include "ir/ops/convolution/max_unpool.h"

#include "ir/ops/convolution/conv_transpose.h"

namespace ingot {
namespace {

/// The windows lie as those of a transposed convolution with weights of this shape.
template <class T>
std::vector<T> like_weights(const T& channels, const std::vector<T>& kernel) {
  return with_spatial<T>(channels, 1, kernel);
}

/// ONNX's text and ONNX Runtime count indices in the given output shape, but ONNX's reference
/// counts them in the default one. An index in its own window, as MaxPool yields, means the former.
void require_indices_in_windows(const Geometry& sizes, const Tensor& indices,
                                const Extents& output) {
  const std::int64_t* next = indices.values<std::int64_t>().data();
  const Extents strides = strides_of(output);
  for_each_index(indices.shape(), [&](const Extents& position) {
    const std::int64_t index = *next++;
    for (std::int64_t axis = 0; axis < sizes.rank(); ++axis) {
      const std::int64_t at = index / strides[axis + 2] % output[axis + 2];
      const std::int64_t tap = at - sizes.source(axis, position[axis + 2], 0);
      if (tap >= 0 && tap < sizes.kernel[axis]) continue;
      unsupported("the index {} is outside its window in the output {}, so its meaning is unclear",
                  index, output);
    }
  });
}

}  // namespace

Types MaxUnpool::infer(const Operands& in) const {
  const Dims& data = in.dims(0);
  require(data.size() >= 3 && data.size() == window.kernel_shape.size() + 2,
          "the kernel {} does not suit the data {}", window.kernel_shape, data);
  in.require_element(1, {ElementType::I64});
  require(std::ranges::equal(data, in.dims(1), std::not_fn(differ)),
          "the data {} and the indices {} must have one shape", data, in.dims(1));
  Dims dims =
      ConvTranspose{window}.output_dims(data, like_weights(data[1], to_dims(window.kernel_shape)));
  dims[1] = data[1];
  if (!in.has(2)) return {{in.element(0), dims}};
  dims = in.contents(2).value_or(Dims(data.size()));
  require(dims.size() == data.size(), "the output shape {} does not suit the data {}", dims, data);
  for (const int axis : {0, 1}) {
    dims[axis] = unify(data[axis], dims[axis], "the batch and channels of the data and the output");
  }
  return {{in.element(0), dims}};
}

void MaxUnpool::evaluate(Inputs in, Outputs out) const {
  const std::size_t bytes = byte_width(in[0].type());
  std::fill_n(out[0].mutable_data(), out[0].byte_size(), std::byte{0});
  const std::byte* source = in[0].data();
  for (const std::int64_t index : in[1].values<std::int64_t>()) {
    require(index >= 0 && index < out[0].size(), "the index {} is outside the output {}", index,
            out[0]);
    std::copy_n(source, bytes, out[0].mutable_data() + (index * bytes));
    source += bytes;
  }
  const Geometry sizes = ConvTranspose{window}.geometry(
      in[0].shape(), like_weights(in[0].shape()[1], window.kernel_shape));
  if (sizes.input != spatial(out[0].shape())) {
    require_indices_in_windows(sizes, in[1], out[0].shape());
  }
}

}  // namespace ingot
