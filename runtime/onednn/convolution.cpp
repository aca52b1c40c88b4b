#include "runtime/onednn/kernels.h"
#include "runtime/onednn/layer.h"
#include "runtime/onednn/window_bounds.h"

namespace ingot::onednn {
namespace {

bool has_window_of_padding(const Geometry& geometry) {
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    if (std::max(geometry.pads_begin[axis], geometry.pads_end[axis]) >= geometry.reach(axis))
      return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<Kernel> prepare_convolution(const KernelRequest& request) {
  using Layer = FusedLayer;
  const auto* fused = request.op.as<FusedConv>();
  const FusedConv op = fused != nullptr ? *fused : FusedConv{.conv = *request.op.as<Conv>()};
  const Extents stored_data = request.input_shape(Layer::kData);
  const Extents data = as_channels_first(stored_data, op.channels_last);
  const Extents weights = request.input_shape(Layer::kWeights);
  constexpr std::size_t kMaxRank = 5;
  if (data.size() > kMaxRank || request.output_shape().size() != data.size()) return nullptr;
  // oneDNN's int8 kernels write channels last. They accept data with one channel in either layout,
  // and then ignore the layout that is asked of the result.
  if (op.input && !op.channels_last) return nullptr;
  const Geometry geometry = op.conv.geometry(data, weights);
  if (!stays_near_input(geometry)) return nullptr;
  // There oneDNN corrects for the zero point with memory that it never wrote.
  if (op.input && op.input->zero_point != 0 && has_window_of_padding(geometry)) return nullptr;

  LayerProblem problem{op.input, op.epilogue};
  problem.has_bias = request.in.has(Layer::kBias);
  problem.result_shape =
      as_stored(with_spatial(data[0], weights[0], geometry.output), op.channels_last);
  problem.channels_last = op.channels_last;

  // oneDNN gives groups an axis of their own.
  const std::int64_t groups = op.conv.group;
  Extents grouped = weights;
  grouped[0] /= groups;
  if (groups > 1) grouped.insert(grouped.begin(), groups);
  problem.data = plain_desc(stored_data, request.in.element(Layer::kData), op.channels_last);
  problem.weights = plain_desc(grouped, request.in.element(Layer::kWeights));
  problem.scale_mask = groups > 1 ? 0b11 : 0b1;
  if (!op.conv.is_depthwise(weights)) problem.pair_layout = WeightLayout::channels_first(weights);

  problem.describe_operand = [&](std::size_t slot) -> std::optional<Desc> {
    // Some of oneDNN's int8 kernels for small groups lose channels when they apply an operand.
    if (op.input && groups > 1) return std::nullopt;
    Extents shape = request.input_shape(slot);
    shape.insert(shape.begin(), data.size() - shape.size(), 1);
    return plain_desc(shape, request.in.element(slot), op.channels_last);
  };
  Extents gaps = geometry.dilations;
  for (std::int64_t& gap : gaps) --gap;
  problem.describe = [&](const Desc& data_desc, const Desc& weight_desc, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::convolution_forward::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        data_desc, weight_desc,
        problem.has_bias ? plain_desc({weights[0]}, ElementType::F32) : Desc(), result,
        geometry.strides, gaps, geometry.pads_begin, geometry.pads_end, attributes,
        /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

}  // namespace ingot::onednn
