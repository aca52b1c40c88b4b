#include "ir/ops/convolution/conv_transpose.h"
#include "runtime/kernels/onednn/kernels.h"
#include "runtime/kernels/onednn/layer.h"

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

std::unique_ptr<Kernel> prepare_deconvolution(const KernelRequest& request) {
  const ConvTranspose& op = *request.op.as<ConvTranspose>();
  const Extents data = request.input_shape(FusedLayer::kData);
  const Extents weights = request.input_shape(FusedLayer::kWeights);
  constexpr std::size_t kMaxRank = 5;
  if (data.size() > kMaxRank) return nullptr;
  Geometry geometry = op.geometry(data, weights);
  Extents gaps = geometry.dilations;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    // oneDNN lets the output go on for less than a stride, and takes that from its shape.
    if (-geometry.pads_end[axis] >= geometry.strides[axis]) return nullptr;
    geometry.pads_end[axis] = std::max<std::int64_t>(geometry.pads_end[axis], 0);
    --gaps[axis];
  }

  LayerProblem problem;
  problem.has_bias = request.in.has(FusedLayer::kBias);
  problem.result_shape = request.output_shape();
  problem.weights = weights_desc(weights, op.group);
  problem.describe = [&](const Desc& weight_desc, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::deconvolution_forward::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::deconvolution_direct,
        plain_desc(data, ElementType::F32), weight_desc,
        problem.has_bias ? plain_desc({problem.result_shape[1]}, ElementType::F32) : Desc(), result,
        geometry.strides, gaps, geometry.pads_begin, geometry.pads_end, attributes,
        /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

}  // namespace ingot::onednn
