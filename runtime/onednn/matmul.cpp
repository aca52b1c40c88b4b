#include "ir/ops/linear/matmul.h"

#include <cmath>

#include "ir/ops/fused/products.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/layer.h"

namespace ingot::onednn {
namespace {

using Layer = FusedLayer;

/// [rows, depth] times [depth, channels], with either matrix possibly stored transposed.
struct Product {
  Product(const KernelRequest& request, bool transposed_data, bool transposed_weights) {
    const Extents shape = request.input_shape(Layer::kWeights);
    channel_axis = transposed_weights ? 0 : 1;
    channels = shape[channel_axis];
    depth = shape[1 - channel_axis];
    rows = element_count(request.input_shape(Layer::kData)) / depth;
    data = matrix(rows, depth, transposed_data, request.in.element(Layer::kData));
    weights = matrix(depth, channels, transposed_weights, request.in.element(Layer::kWeights));
  }

  static Desc matrix(std::int64_t height, std::int64_t width, bool transposed, ElementType type) {
    return {{height, width}, data_type(type), transposed ? Extents{1, height} : Extents{width, 1}};
  }

  /// An operand of the epilogue as a matrix, if it spans all rows or just one.
  std::optional<Extents> flatten(const Extents& operand) const {
    const std::int64_t width = operand.empty() ? 1 : operand.back();
    const std::int64_t height = element_count(operand) / width;
    return height == 1 || height == rows ? std::optional(Extents{height, width}) : std::nullopt;
  }

  std::int64_t channel_axis;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t channels;
  Desc data;
  Desc weights;
};

std::unique_ptr<Kernel> prepare_product(LayerProblem problem, const Product& product,
                                        const KernelRequest& request) {
  problem.data = product.data;
  problem.weights = product.weights;
  problem.result_shape = {product.rows, product.channels};
  problem.scale_mask = 0b10;
  problem.describe_operand = [&](std::size_t slot) -> std::optional<Desc> {
    const std::optional<Extents> shape = product.flatten(request.input_shape(slot));
    return shape ? std::optional(plain_desc(*shape, request.in.element(slot))) : std::nullopt;
  };
  const Desc bias = problem.has_bias ? plain_desc({1, product.channels}, ElementType::F32) : Desc();
  problem.describe = [&](const Desc& data, const Desc& weights, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::matmul::primitive_desc(engine(), data, weights, bias, result, attributes,
                                        /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

/// The rows as one line of pixels. Without VNNI, only a convolution keeps int8 weights packed.
std::unique_ptr<Kernel> prepare_pointwise_convolution(LayerProblem problem, const Product& product,
                                                      const KernelRequest& request) {
  const Extents strides = product.weights.get_strides();
  problem.weights = Desc({product.channels, product.depth, 1, 1}, product.weights.get_data_type(),
                         Extents{strides[1], strides[0], 1, 1});
  problem.data = plain_desc({1, 1, product.rows, product.depth}, ElementType::U8, true);
  problem.result_shape = {1, 1, product.rows, product.channels};
  problem.channels_last = true;
  problem.scale_mask = 0b1;
  problem.describe_operand = [&](std::size_t slot) -> std::optional<Desc> {
    const std::optional<Extents> shape = product.flatten(request.input_shape(slot));
    if (!shape) return std::nullopt;
    return plain_desc({1, 1, (*shape)[0], (*shape)[1]}, request.in.element(slot), true);
  };
  problem.describe = [&](const Desc& data, const Desc& weights, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::convolution_forward::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, data,
        weights, problem.has_bias ? plain_desc({product.channels}, ElementType::F32) : Desc(),
        result, {1, 1}, {0, 0}, {0, 0}, attributes, /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

std::unique_ptr<Kernel> prepare_fused(const FusedMatMul& op, const KernelRequest& request) {
  const Product product(request, false, op.transposed_weights);
  LayerProblem problem{op.input, op.epilogue};
  problem.has_bias = request.in.has(Layer::kBias);
  problem.pair_layout =
      WeightLayout::matrix(request.input_shape(Layer::kWeights), op.channel_axis());
  std::unique_ptr<Kernel> kernel = prepare_product(problem, product, request);
  if (op.input && (!kernel || kernel->name().starts_with("onednn:gemm"))) {
    if (auto packed = prepare_pointwise_convolution(problem, product, request)) return packed;
  }
  return kernel;
}

std::unique_ptr<Kernel> prepare_gemm(const Gemm& op, const KernelRequest& request) {
  // The product is divided by beta on its way, which must not make it overflow or vanish.
  constexpr float kLeastBeta = 0x1p-10F;
  const Product product(request, op.trans_a, op.trans_b);
  LayerProblem problem{.first_operand = Layer::kBias};
  const auto scale_by = [&](float factor) {
    if (factor != 1)
      problem.epilogue.steps.push_back({.activation = {Activation::Kind::Linear, factor}});
  };
  if (!request.in.has(Layer::kBias) || op.beta == 0) {
    scale_by(op.alpha);
  } else if (op.alpha == 1 && op.beta == 1 &&
             product.flatten(request.input_shape(Layer::kBias)) == Extents{1, product.channels}) {
    problem.has_bias = true;
  } else if (std::abs(op.beta) < kLeastBeta || std::abs(op.beta) > 1 / kLeastBeta) {
    return nullptr;
  } else {
    scale_by(op.alpha / op.beta);
    problem.epilogue.steps.push_back({EpilogueStep::Kind::Add});
    scale_by(op.beta);
  }
  return prepare_product(problem, product, request);
}

std::unique_ptr<Kernel> prepare_batched(LayerProblem problem, const KernelRequest& request) {
  Extents a = request.input_shape(0);
  Extents b = request.input_shape(1);
  if (b.size() == 1) b.push_back(1);
  const std::size_t rank = std::max(a.size(), b.size());
  if (rank > DNNL_MAX_NDIMS) return nullptr;
  a.insert(a.begin(), rank - a.size(), 1);
  b.insert(b.begin(), rank - b.size(), 1);

  // Operands go to the sum post-op or to a sweep, which is fast for any broadcasting.
  problem.describe_operand = [](std::size_t /*slot*/) { return std::nullopt; };
  problem.data = plain_desc(a, ElementType::F32);
  problem.weights = plain_desc(b, ElementType::F32);
  problem.result_shape = *to_extents(matmul_shape(to_dims(a), to_dims(b)));
  problem.describe = [&](const Desc& data, const Desc& weights, const Desc& result,
                         const dnnl::primitive_attr& attributes) {
    return dnnl::matmul::primitive_desc(engine(), data, weights, result, attributes,
                                        /*allow_empty=*/true);
  };
  return prepare_layer(problem, request);
}

}  // namespace

std::unique_ptr<Kernel> prepare_matmul(const KernelRequest& request) {
  if (const auto* fused = request.op.as<FusedMatMul>()) return prepare_fused(*fused, request);
  if (const auto* gemm = request.op.as<Gemm>()) return prepare_gemm(*gemm, request);
  LayerProblem problem{.first_operand = FusedBatchMatMul::kFirstOperand};
  if (const auto* fused = request.op.as<FusedBatchMatMul>()) problem.epilogue = fused->epilogue;
  if (request.in.rank(1) != 2) return prepare_batched(problem, request);
  return prepare_product(problem, Product(request, false, false), request);
}

}  // namespace ingot::onednn
