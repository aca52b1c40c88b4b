#include "ir/ops/indexing/gather.h"

#include <cstring>

#include "ir/dispatch.h"
#include "ir/ops/indexing/indices.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/movement/copy_kernel.h"
#include "runtime/kernels/movement/movement.h"

namespace ingot {
namespace {

/// Bytes is `bytes` where that is small enough to be one move, and otherwise 0.
template <std::size_t Bytes>
void copy_slices(const std::byte* source, std::span<const std::int64_t> offsets, std::size_t bytes,
                 std::byte* target) {
  if constexpr (Bytes != 0) bytes = Bytes;
  for (const std::int64_t offset : offsets) {
    std::memcpy(target, source + offset, bytes);
    target += bytes;
  }
}

using SliceCopier = decltype(&copy_slices<0>);

template <std::size_t Bytes = 1>
SliceCopier slice_copier(std::size_t bytes) {
  constexpr std::size_t kLargestMove = 16;
  if constexpr (Bytes > kLargestMove) {
    return copy_slices<0>;
  } else {
    return bytes == Bytes ? copy_slices<Bytes> : slice_copier<2 * Bytes>(bytes);
  }
}

class GatherKernel final : public Kernel {
 public:
  GatherKernel(const KernelRequest& request, std::int64_t axis)
      : data_(request.input_shape(0), axis),
        count_(element_count(request.input_shape(1))),
        slice_bytes_(data_.inner * byte_width(request.in.element(0))),
        copier_(slice_copier(slice_bytes_)) {}

  std::string name() const override { return "vector:gather"; }
  std::size_t scratch_bytes() const override { return count_ * sizeof(std::int64_t); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const std::span offsets(reinterpret_cast<std::int64_t*>(scratch), count_);
    dispatch<std::int64_t, std::int32_t>(in[1].type(), [&]<class T>() {
      std::ranges::transform(in[1].bits<T>(), offsets.begin(), [&](std::int64_t index) {
        return normalize_index(index, data_.size) * slice_bytes_;
      });
    });
    const std::byte* source = in[0].data();
    std::byte* target = out[0].mutable_data();
    parallel_for(data_.outer * count_, data_.inner, [&](std::int64_t begin, std::int64_t end) {
      std::int64_t first = begin % count_;
      for (std::int64_t outer = begin / count_; begin < end; ++outer, first = 0) {
        const std::int64_t length = std::min(count_ - first, end - begin);
        copier_(source + (outer * data_.size * slice_bytes_), offsets.subspan(first, length),
                slice_bytes_, target + (begin * slice_bytes_));
        begin += length;
      }
    });
  }

 private:
  AxisSplit data_;
  std::int64_t count_;
  std::int64_t slice_bytes_;
  SliceCopier copier_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_gather(const KernelRequest& request) {
  const std::int64_t axis = normalize_axis(request.op.as<Gather>()->axis, request.in.rank(0));
  const bool takes_one = element_count(request.input_shape(1)) == 1;
  const std::optional<Extents> index = takes_one ? request.in.integers(1) : std::nullopt;
  if (!index) return std::make_unique<GatherKernel>(request, axis);

  const StridedView data = whole_view(request.input_shape(0));
  const StridedView slice =
      narrowed(data, axis, normalize_index(index->front(), data.extents[axis]), 1);
  auto kernel = std::make_unique<CopyKernel>(request.in.element(0));
  kernel->add(0, slice, 0, whole_view(slice.extents));
  return kernel;
}

}  // namespace ingot
