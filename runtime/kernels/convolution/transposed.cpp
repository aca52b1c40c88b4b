#include "runtime/kernels/convolution/transposed.h"

#include "ir/convert.h"
#include "ir/dispatch.h"
#include "ir/ops/fused/products.h"
#include "runtime/cpu/sizes.h"
#include "runtime/kernels/convolution/phase_split.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/finite_guard.h"
#include "runtime/kernels/inner_kernel.h"
#include "runtime/kernels/movement/copy_plan.h"

namespace ingot {
namespace {

using Layer = FusedLayer;

/// Fewer maps leave vector lanes idle, which the zeros of a shared window may as well fill.
constexpr std::int64_t kFewMaps = 16;

PhaseSharing sharing_for(const ConvTranspose& conv, std::int64_t maps) {
  // A depthwise convolution is fast only with one map for each channel.
  if (conv.group > 1) return PhaseSharing::Never;
  return maps < kFewMaps ? PhaseSharing::WithZeros : PhaseSharing::WithoutZeros;
}

/// From [channels, maps / group, ...] to [phases * maps, channels / group, ...].
template <class T>
Tensor convolution_weights(const Tensor& weights, const std::vector<T>& zero_points,
                           std::int64_t groups, const PhaseConvolution& part) {
  const AxisSplit stored(weights.shape(), 1);
  const std::int64_t depth = stored.outer / groups;
  const std::int64_t maps = stored.size * groups;
  const std::int64_t taps = element_count(part.window.kernel_shape);
  const std::int64_t rows = std::ssize(part.phases) * maps;
  Tensor result =
      Tensor::uninitialized(weights.type(), with_spatial(rows, depth, part.window.kernel_shape));
  const std::span<const T> codes = weights.values<T>();
  auto next = result.mutable_values<T>().begin();
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t map = row % maps;
    const auto sources = std::span(part.taps).subspan(row / maps * taps, taps);
    std::int64_t first =
        ((map / stored.size * depth * stored.size) + (map % stored.size)) * stored.inner;
    for (std::int64_t k = 0; k < depth; ++k, first += stored.size * stored.inner) {
      for (const std::int64_t tap : sources)
        *next++ = tap < 0 ? zero_points[map] : codes[first + tap];
    }
  }
  return result;
}

/// A constant with one entry for each map, once for each phase.
Tensor repeated(const Tensor* values, std::int64_t phases) {
  if (values == nullptr) return {};
  return broadcasted(*values, {phases, values->size()}).reshaped({phases * values->size()});
}

class PhasedKernel final : public Kernel {
 public:
  PhasedKernel(const FusedConvTranspose& op, const Geometry& geometry, const KernelRequest& request)
      : op_(op),
        shape_(with_spatial(request.input_shape(0)[0], request.input_shape(1)[1] * op.conv.group,
                            geometry.input)),
        strides_(geometry.strides) {
    // Operands lie in the order of the output, so they have to wait until the phases are merged.
    if (op.epilogue.operand_count() > 0) {
      sweep_.emplace(op.epilogue, request, Layer::kFirstOperand);
      merged_bytes_ = byte_size(ElementType::F32, shape_);
    }
    for (const PhaseConvolution& part :
         split_into_phases(geometry, sharing_for(op.conv, shape_[1]))) {
      add_part(part, request);
      has_zero_taps_ = has_zero_taps_ || std::ranges::count(part.taps, -1) > 0;
    }
  }

  bool has_zero_taps() const { return has_zero_taps_; }

  std::string name() const override { return parts_.front().convolution.name() + "+phases"; }
  std::size_t scratch_bytes() const override {
    return inner_bytes_ + result_bytes_ + merged_bytes_;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::byte* result = scratch + inner_bytes_;
    std::byte* merged = sweep_ ? result + result_bytes_ : out[0].mutable_data();
    for (Part& part : parts_) {
      part.convolution.feed(Layer::kData, in[Layer::kData].data());
      part.convolution.run(result, scratch);
      for (const CopyPlan& copy : part.copies) copy.run(result, merged);
    }
    if (sweep_) sweep_->run(merged, std::nullopt, in, out[0].mutable_data());
  }

 private:
  struct Part {
    std::shared_ptr<const Tensor> weights;
    InnerKernel convolution;
    std::vector<CopyPlan> copies;  ///< One for each phase.
  };

  void add_part(const PhaseConvolution& part, const KernelRequest& request) {
    const Operands& in = request.in;
    const Tensor& stored = *in.constant(Layer::kWeights);
    const Tensor* given = in.constant(Layer::kWeightZeroPoint);
    const Tensor zero_points =
        given != nullptr ? *given : Tensor::zeros(ElementType::I8, {shape_[1]});
    const std::string form =
        formatted("{} groups, taps {} as {}, zeros {}", op_.conv.group, part.taps,
                  part.window.kernel_shape, to_vector<std::int64_t>(zero_points));
    const auto weights = request.weights.get(stored, form, [&] {
      return dispatch<float, std::int8_t>(stored.type(), [&]<class T>() {
        return convolution_weights(stored, to_vector<T>(zero_points), op_.conv.group, part);
      });
    });

    std::vector inputs{InnerKernel::fed(in.element(Layer::kData), request.input_shape(0)),
                       *weights};
    for (const std::size_t slot : {Layer::kBias, Layer::kWeightScale, Layer::kWeightZeroPoint}) {
      inputs.push_back(repeated(in.constant(slot), std::ssize(part.phases)));
    }
    FusedConv conv{.conv = {part.window, op_.conv.group}, .channels_last = op_.channels_last};
    conv.input = op_.input;
    if (!sweep_) conv.epilogue = op_.epilogue;
    Part& added = parts_.emplace_back(weights, InnerKernel(conv, inputs, request.weights));

    const Tensor& result = added.convolution.result();
    for (std::int64_t i = 0; i < std::ssize(part.phases); ++i) {
      added.copies.push_back(plan_copy(result, part.phases[i], i));
    }
    inner_bytes_ = std::max(inner_bytes_, added.convolution.scratch_bytes());
    result_bytes_ = std::max<std::size_t>(result_bytes_, aligned_size(result.byte_size()));
  }

  CopyPlan plan_copy(const Tensor& result, const Phase& phase, std::int64_t index) const {
    const auto view = [&](const Extents& stored_shape, std::int64_t first_map, const Extents& first,
                          const Extents& steps) {
      Extents strides = as_channels_first(strides_of(stored_shape), op_.channels_last);
      const std::int64_t offset = (first_map * strides[1]) + offset_of(first, spatial(strides));
      // A stride may exceed the output, and then no step is ever taken.
      for (std::size_t axis = 0; axis < steps.size(); ++axis) {
        if (phase.counts[axis] > 1) strides[axis + 2] *= steps[axis];
      }
      return StridedView{
          as_stored(with_spatial(shape_[0], shape_[1], phase.counts), op_.channels_last),
          as_stored(strides, op_.channels_last), offset};
    };
    return {view(result.shape(), index * shape_[1], phase.first_result, {}),
            view(as_stored(shape_, op_.channels_last), 0, phase.first_output, strides_),
            result.type()};
  }

  FusedConvTranspose op_;
  Extents shape_;  ///< Of the output, as [batch, maps, ...].
  Extents strides_;
  std::optional<EpilogueSweep> sweep_;
  std::vector<Part> parts_;
  bool has_zero_taps_ = false;
  std::size_t inner_bytes_ = 0;
  std::size_t result_bytes_ = 0;
  std::size_t merged_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> prepare_phased_conv_transpose(const KernelRequest& request) {
  for (std::size_t slot = Layer::kWeights; slot < Layer::kFirstOperand; ++slot) {
    if (request.in.has(slot) && request.in.constant(slot) == nullptr) return nullptr;
  }
  const auto* fused = request.op.as<FusedConvTranspose>();
  const FusedConvTranspose op =
      fused != nullptr ? *fused : FusedConvTranspose{*request.op.as<ConvTranspose>()};
  const Extents data = as_channels_first(request.input_shape(Layer::kData), op.channels_last);
  const Extents weights = request.input_shape(Layer::kWeights);
  const Geometry geometry = op.conv.geometry(data, weights);
  // An operand may broadcast the result to a larger output, which only the reference handles.
  if (data[0] * weights[1] * op.conv.group * element_count(geometry.input) !=
      element_count(request.output_shape())) {
    return nullptr;
  }
  auto kernel = std::make_unique<PhasedKernel>(op, geometry, request);
  if (op.input || !kernel->has_zero_taps()) return kernel;
  return guard_for_finite_data(request, std::move(kernel));
}

std::unique_ptr<Kernel> prepare_faster_conv_transpose(const KernelRequest& request) {
  // In f32, oneDNN is as fast or faster unless there are groups, hardly any maps or a single tap.
  constexpr std::int64_t kHardlyAnyMaps = 2;
  const FusedConvTranspose& op = *request.op.as<FusedConvTranspose>();
  const Extents weights = request.input_shape(Layer::kWeights);
  const bool is_faster =
      op.conv.group > 1 || weights[1] <= kHardlyAnyMaps || element_count(spatial(weights)) == 1;
  return op.input || (op.channels_last && is_faster) ? prepare_phased_conv_transpose(request)
                                                     : nullptr;
}

}  // namespace ingot
