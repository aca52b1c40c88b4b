#include "runtime/onednn/deconvolution.h"

#include "runtime/onednn/kernels.h"
#include "runtime/onednn/layer.h"
#include "runtime/onednn/window_bounds.h"

namespace ingot::onednn {
namespace {

/// ONNX stores [channels, maps / group, ...], which oneDNN sees as [group, maps, channels, ...].
Desc weights_desc(Extents shape, std::int64_t groups) {
  shape[0] /= groups;
  if (groups > 1) shape.insert(shape.begin(), groups);
  Permutation order = identity_permutation(std::ssize(shape));
  const std::size_t first = groups > 1 ? 1 : 0;
  std::swap(order[first], order[first + 1]);
  return {permute(shape, order), data_type(ElementType::F32), permute(strides_of(shape), order)};
}

}  // namespace

FusedConvTranspose as_fused_deconvolution(const Operator& op) {
  const auto* fused = op.as<FusedConvTranspose>();
  return fused != nullptr ? *fused : FusedConvTranspose{*op.as<ConvTranspose>()};
}

std::optional<Geometry> tiling_geometry(const FusedConvTranspose& op,
                                        const KernelRequest& request) {
  const Extents data = as_channels_first(request.input_shape(0), op.channels_last);
  const Extents weights = request.input_shape(1);
  const Geometry geometry = op.conv.geometry(data, weights);
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    if (geometry.kernel[axis] != geometry.strides[axis] || geometry.dilations[axis] != 1 ||
        geometry.pads_begin[axis] != 0 || geometry.pads_end[axis] != 0) {
      return std::nullopt;
    }
  }
  const Extents result =
      as_stored(with_spatial(data[0], weights[1], geometry.input), op.channels_last);
  return op.conv.group == 1 && result == request.output_shape() ? std::optional(geometry)
                                                                : std::nullopt;
}

Extents row_offsets(Extents sizes, const Extents& steps, const Extents& plane) {
  Extents strides = strides_of(plane);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= steps[axis];
  sizes.back() = 1;
  Extents offsets;
  for_each_index(sizes,
                 [&](const Extents& index) { offsets.push_back(offset_of(index, strides)); });
  return offsets;
}

void require_sgemm_success(dnnl_status_t status) {
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success)
    internal_fault("sgemm failed with status {}", static_cast<int>(status));
}

std::unique_ptr<Kernel> prepare_deconvolution(const KernelRequest& request) {
  const FusedConvTranspose fused = as_fused_deconvolution(request.op);
  const ConvTranspose& op = fused.conv;
  const Extents stored_data = request.input_shape(FusedLayer::kData);
  const Extents data = as_channels_first(stored_data, fused.channels_last);
  const Extents weights = request.input_shape(FusedLayer::kWeights);
  constexpr std::size_t kMaxRank = 5;
  if (data.size() > kMaxRank || request.output_shape().size() != data.size()) return nullptr;
  Geometry geometry = op.geometry(data, weights);
  if (!stays_near_input(geometry)) return nullptr;
  Extents gaps = geometry.dilations;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    // oneDNN lets the output go on for less than a stride, and takes that from its shape.
    if (-geometry.pads_end[axis] >= geometry.strides[axis]) return nullptr;
    geometry.pads_end[axis] = std::max<std::int64_t>(geometry.pads_end[axis], 0);
    --gaps[axis];
  }

  const std::int64_t maps = weights[1] * op.group;
  LayerProblem problem{.epilogue = fused.epilogue,
                       .first_operand = FusedConvTranspose::kFirstOperand};
  problem.has_bias = request.in.has(FusedLayer::kBias);
  problem.result_shape =
      as_stored(with_spatial(data[0], maps, geometry.input), fused.channels_last);
  problem.channels_last = fused.channels_last;
  // Operands go to the sum post-op or to a sweep.
  problem.describe_operand = [](std::size_t /*slot*/) { return std::nullopt; };
  problem.data = plain_desc(stored_data, ElementType::F32, fused.channels_last);
  problem.weights = weights_desc(weights, op.group);
  problem.describe = [&](const Desc& data_desc, const Desc& weight_desc, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::deconvolution_forward::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::deconvolution_direct,
        data_desc, weight_desc, problem.has_bias ? plain_desc({maps}, ElementType::F32) : Desc(),
        result, geometry.strides, gaps, geometry.pads_begin, geometry.pads_end, attributes,
        /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

}  // namespace ingot::onednn
