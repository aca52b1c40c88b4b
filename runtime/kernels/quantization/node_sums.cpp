#include "runtime/kernels/quantization/node_sums.h"

#include "ir/convert.h"
#include "ir/ops/fused/layers.h"
#include "ir/ops/quantization/integer_sums.h"
#include "ir/strided_copy.h"
#include "runtime/kernels/convolution/groups.h"
#include "runtime/product/exact/product.h"

namespace ingot::integer {
namespace {

using ZeroPoints = std::vector<std::int32_t>;

std::string kernel_name(int pairs_in_run) {
  if (pairs_in_run == 0) return "vector:widening_int8";
  return machine().has_vnni() ? "vector:vnni_int8"
                              : formatted("vector:partial_sums_int8:{}", pairs_in_run);
}

/// Packs the weights ahead of the runs, if they and their zero points are constant.
template <class Pack>
auto pack_constant(const KernelRequest& request, WeightSlots slots, const std::string& layout,
                   bool allows_bytes, const Pack& pack) {
  allows_bytes = allows_bytes && request.in.element(0) == ElementType::U8;
  const Tensor none = Tensor::scalar(0);
  const Tensor* weights = request.in.constant(slots.codes);
  const Tensor* zero_points =
      request.in.has(slots.zero_points) ? request.in.constant(slots.zero_points) : &none;
  const auto make = [&] { return pack(*weights, *zero_points, allows_bytes); };
  using Packed = std::shared_ptr<const decltype(make())>;
  if (weights == nullptr || zero_points == nullptr) return Packed();
  const std::string form =
      formatted("{}, {}, less {} {}", layout, allows_bytes ? "any width" : "i16",
                zero_points->shape(), to_vector<std::int64_t>(*zero_points));
  return request.weights.get(*weights, form, make);
}

/// How many groups are computed as one. A weight of zero must have the code 0.
std::int64_t groups_to_merge(const KernelRequest& request, WeightSlots slots, std::int64_t groups) {
  const Extents weights = request.input_shape(slots.codes);
  if (request.in.has(slots.zero_points) || weights[1] == 1) return 1;
  std::int64_t count = 1;
  while (groups % (2 * count) == 0 && 2 * count * weights[0] / groups <= panel_width()) count *= 2;
  return count;
}

class ConvolutionSums final : public NodeSums {
 public:
  ConvolutionSums(const KernelRequest& request, WeightSlots slots, const Conv& conv,
                  bool channels_last)
      : slots_(slots),
        merged_(groups_to_merge(request, slots, conv.group)),
        groups_(conv.group / merged_),
        channels_(request.input_shape(slots.codes)[0]),
        transposed_bytes_(channels_last ? 0 : element_count(request.input_shape(0))),
        packed_(pack_constant(request, slots, formatted("{} by {} groups", groups_, merged_), true,
                              std::bind_front(&ConvolutionSums::pack, this))),
        product_(merged(conv), as_channels_first(request.input_shape(0), channels_last),
                 merged(request.input_shape(slots.codes)), pairs_in_run() == 0) {}

  std::string name() const override { return kernel_name(pairs_in_run()); }
  int pairs_in_run() const override { return packed_ ? packed_->pairs_in_run() : 0; }
  std::int64_t channels() const override { return channels_; }
  std::size_t scratch_bytes() const override {
    return product_.scratch_bytes() + aligned_size(transposed_bytes_);
  }

  void run(Inputs in, const Tensor& data_zero_point, std::byte* scratch,
           const SumSink& sink) const override {
    Tensor data = in[0];
    if (transposed_bytes_ > 0) {
      data = Tensor::wrap(data.type(), as_stored(data.shape(), true),
                          scratch + product_.scratch_bytes());
      transpose_into(in[0], to_channels_last(data.rank()), data);
    }
    std::optional<PackedWeights> fresh;
    if (!packed_) fresh = pack(in[slots_.codes], input_or_zero(in, slots_.zero_points), false);
    product_.run(Codes::of(data), to_vector<std::int32_t>(data_zero_point),
                 fresh ? *fresh : *packed_, scratch, sink);
  }

 private:
  Extents merged(Extents weights) const {
    weights[1] *= merged_;
    return weights;
  }

  Conv merged(Conv conv) const {
    conv.group = groups_;
    return conv;
  }

  PackedWeights pack(const Tensor& stored, const Tensor& zero_points, bool allows_bytes) const {
    const std::int64_t own = stored.shape()[1];
    const auto first_of = [&](std::int64_t map) {
      return map / (channels_ / groups_ / merged_) % merged_ * own;
    };
    const Tensor weights =
        merged_ == 1 ? stored : convolution::spread_channels(stored, merged_ * own, first_of);
    return {{Codes::of(weights), WeightLayout::channels_first(weights.shape()),
             to_vector<std::int32_t>(zero_points), groups_},
            allows_bytes};
  }

  WeightSlots slots_;
  std::int64_t merged_;
  std::int64_t groups_;
  std::int64_t channels_;
  std::int64_t transposed_bytes_;
  std::shared_ptr<const PackedWeights> packed_;
  Product product_;
};

/// The two operands as stacks of matrices. With one matrix of weights, all data is one matrix too.
struct MatrixStacks {
  MatrixStacks(const Extents& data, Extents weights, bool transposed_weights) {
    if (transposed_weights) std::swap(weights[0], weights[1]);
    if (weights.size() == 1) weights.push_back(1);
    depth = data.back();
    channels = weights.back();
    weights_batch.assign(weights.begin(), weights.end() - 2);
    if (element_count(weights_batch) == 1) {
      rows = element_count(data) / depth;
    } else if (data.size() > 1) {
      rows = data[data.size() - 2];
      data_batch.assign(data.begin(), data.end() - 2);
    }
    batch = to_extents(broadcast(to_dims(data_batch), to_dims(weights_batch))).value();
  }

  Extents data_batch;
  Extents weights_batch;
  Extents batch;
  std::int64_t rows = 1;
  std::int64_t depth;
  std::int64_t channels;
};

/// The zero points that serve matrix `index`, which has `count` rows or columns.
std::span<const std::int32_t> of_matrix(const ZeroPoints& all, std::int64_t index,
                                        std::int64_t count) {
  return all.size() == 1 ? all : std::span(all).subspan(index * count, count);
}

class MatrixSums final : public NodeSums {
 public:
  MatrixSums(const KernelRequest& request, WeightSlots slots, bool transposed_weights,
             bool has_one_zero_point)
      : slots_(slots),
        transposed_(transposed_weights),
        stacks_(request.input_shape(0), request.input_shape(slots.codes), transposed_weights),
        packed_(pack_constant(request, slots, transposed_ ? "rows" : "columns",
                              has_one_zero_point && element_count(stacks_.weights_batch) == 1,
                              std::bind_front(&MatrixSums::pack, this))),
        product_(stacks_.rows, stacks_.depth, stacks_.channels, pairs_in_run() == 0) {}

  std::string name() const override { return kernel_name(pairs_in_run()); }
  int pairs_in_run() const override { return packed_ ? packed_->front().pairs_in_run() : 0; }
  std::int64_t channels() const override { return stacks_.channels; }
  std::size_t scratch_bytes() const override { return product_.scratch_bytes(); }

  void run(Inputs in, const Tensor& data_zero_point, std::byte* scratch,
           const SumSink& sink) const override {
    std::vector<PackedWeights> fresh;
    if (!packed_) fresh = pack(in[slots_.codes], input_or_zero(in, slots_.zero_points), false);
    const std::vector<PackedWeights>& weights = packed_ ? *packed_ : fresh;
    Extents lines = in[0].shape();
    lines.back() = 1;
    const ZeroPoints zero_points = spread(per_row(data_zero_point), lines);
    const Extents data_strides = broadcast_strides(stacks_.data_batch, stacks_.batch);
    const Extents weights_strides = broadcast_strides(stacks_.weights_batch, stacks_.batch);
    std::int64_t rows_done = 0;
    const SumSink shifted_sink = [&](SumTile tile) {
      tile.first_row += rows_done;
      sink(tile);
    };
    for_each_index(stacks_.batch, [&](const Extents& index) {
      const std::int64_t matrix = offset_of(index, data_strides);
      product_.run(Codes::of(in[0]) + (matrix * stacks_.rows * stacks_.depth),
                   of_matrix(zero_points, matrix, stacks_.rows),
                   weights[offset_of(index, weights_strides)], scratch, shifted_sink);
      rows_done += stacks_.rows;
    });
  }

 private:
  static ZeroPoints spread(const Tensor& zero_points, const Extents& lines) {
    return to_vector<std::int32_t>(zero_points.size() == 1 ? zero_points
                                                           : broadcasted(zero_points, lines));
  }

  std::vector<PackedWeights> pack(const Tensor& weights, const Tensor& zero_points,
                                  bool allows_bytes) const {
    const std::int64_t depth = stacks_.depth;
    const std::int64_t channels = stacks_.channels;
    Extents lines = stacks_.weights_batch;
    lines.insert(lines.end(), {1, channels});
    const ZeroPoints all = spread(zero_points, lines);
    const WeightLayout layout = transposed_ ? WeightLayout::matrix({channels, depth}, 0)
                                            : WeightLayout::matrix({depth, channels}, 1);
    std::vector<PackedWeights> matrices;
    for (std::int64_t i = 0; i < element_count(stacks_.weights_batch); ++i) {
      const Codes codes = Codes::of(weights) + (i * depth * channels);
      matrices.emplace_back(WeightSource{codes, layout, of_matrix(all, i, channels)}, allows_bytes);
    }
    return matrices;
  }

  WeightSlots slots_;
  bool transposed_;
  MatrixStacks stacks_;
  std::shared_ptr<const std::vector<PackedWeights>> packed_;
  Product product_;
};

}  // namespace

std::unique_ptr<NodeSums> convolution_sums(const KernelRequest& request, WeightSlots slots,
                                           const Conv& conv, bool channels_last) {
  return std::make_unique<ConvolutionSums>(request, slots, conv, channels_last);
}

std::unique_ptr<NodeSums> matrix_sums(const KernelRequest& request, WeightSlots slots,
                                      bool transposed_weights, bool has_one_zero_point) {
  return std::make_unique<MatrixSums>(request, slots, transposed_weights, has_one_zero_point);
}

}  // namespace ingot::integer
