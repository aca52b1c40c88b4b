#include "runtime/onednn/layer.h"

#include "runtime/kernels/elementwise/sweep.h"

namespace ingot::onednn {
namespace {

using Layer = FusedLayer;

/// From fastest to most general.
enum class EpilogueMethod { SumPostOp, BinaryPostOps, Sweep };

/// Scales and zero points, by their DNNL_ARG_.
using Constants = std::map<int, Tensor>;

void add_quantization(int argument, const Quantization& quantization,
                      dnnl::primitive_attr& attributes, Constants& constants) {
  attributes.set_scales_mask(argument, 0);
  constants[DNNL_ARG_ATTR_SCALES | argument] = Tensor::scalar(quantization.scale);
  if (quantization.zero_point == 0) return;
  attributes.set_zero_points_mask(argument, 0);
  constants[DNNL_ARG_ATTR_ZERO_POINTS | argument] =
      Tensor::scalar(static_cast<std::int32_t>(quantization.zero_point));
}

/// Whether the implementation widens products to 32 bits before it adds them. A CPU with VNNI can
/// still be given an older kernel, so the name decides. The generic gemm follows the CPU.
bool sums_in_32_bits(std::string_view implementation, bool is_depthwise) {
  const auto mentions = [&](std::string_view word) {
    return implementation.find(word) != std::string::npos;
  };
  if (mentions("vnni") || mentions("amx") || mentions("avx10")) return true;
  return implementation.starts_with("gemm") || mentions(":gemm") ? gemm_sums_in_32_bits()
                                                                 : is_depthwise;
}

bool is_exact(const LayerProblem& problem, const KernelRequest& request,
              const dnnl::primitive_desc& descriptor) {
  if (!problem.input || sums_in_32_bits(descriptor.impl_info_str(), !problem.pair_layout)) {
    return true;
  }
  return problem.pair_layout &&
         pairs_cannot_saturate(*request.in.constant(Layer::kWeights), *problem.pair_layout);
}

bool has_supported_int8_weights(const Operands& in) {
  if (in.constant(Layer::kWeights) == nullptr || in.constant(Layer::kWeightScale) == nullptr) {
    return false;
  }
  if (!in.has(Layer::kWeightZeroPoint)) return true;
  const Tensor* zero_points = in.constant(Layer::kWeightZeroPoint);
  return zero_points != nullptr &&
         std::ranges::count(zero_points->values<std::int8_t>(), 0) == zero_points->size();
}

class LayerKernel final : public Kernel {
 public:
  LayerKernel(const dnnl::primitive_desc& descriptor, const LayerProblem& problem,
              const KernelRequest& request, PostOps post_ops, const Constants& constants,
              bool sweeps)
      : primitive_(descriptor), post_ops_(std::move(post_ops)), has_bias_(problem.has_bias) {
    for (const auto& [argument, values] : constants) primitive_.set_constant(argument, values);
    if (const Tensor* weights = request.in.constant(Layer::kWeights)) {
      packed_ = pack(request.weights, *weights, problem.weights, descriptor.weights_desc());
    }
    if (sweeps) {
      sweep_.emplace(problem.epilogue, request, problem.first_operand);
      // Floats are swept where they are.
      if (problem.epilogue.output) result_bytes_ = descriptor.dst_desc().get_size();
    }
  }

  std::string name() const override { return primitive_.name() + (sweep_ ? "+sweep" : ""); }
  std::size_t scratch_bytes() const override { return primitive_.scratch_bytes() + result_bytes_; }
  std::optional<std::size_t> reusable_input() const override { return post_ops_.accumulated; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::byte* result =
        result_bytes_ > 0 ? scratch + primitive_.scratch_bytes() : out[0].mutable_data();
    if (post_ops_.accumulated) out[0].copy_from(in[*post_ops_.accumulated]);
    primitive_.set(DNNL_ARG_SRC, in[Layer::kData].data());
    primitive_.set(DNNL_ARG_WEIGHTS, packed_ ? packed_.get() : in[Layer::kWeights].data());
    if (has_bias_) primitive_.set(DNNL_ARG_BIAS, in[Layer::kBias].data());
    for (const auto& [argument, slot] : post_ops_.operands)
      primitive_.set(argument, in[slot].data());
    primitive_.set(DNNL_ARG_DST, result);
    primitive_.execute(scratch);
    if (sweep_) sweep_->run(result, std::nullopt, in, out[0].mutable_data());
  }

 private:
  Primitive primitive_;
  PostOps post_ops_;
  bool has_bias_;
  std::shared_ptr<const void> packed_;
  std::optional<EpilogueSweep> sweep_;
  std::size_t result_bytes_ = 0;
};

std::unique_ptr<Kernel> prepare_with(EpilogueMethod method, const LayerProblem& problem,
                                     const KernelRequest& request) {
  const bool sweeps = method == EpilogueMethod::Sweep;
  std::optional<PostOps> post_ops =
      sweeps ? PostOps()
             : to_post_ops(problem.epilogue, request, problem.first_operand,
                           method == EpilogueMethod::SumPostOp, problem.describe_operand);
  if (!post_ops) return nullptr;

  dnnl::primitive_attr attributes = strict_attributes();
  attributes.set_post_ops(post_ops->list);
  Constants constants;
  if (problem.input) {
    add_quantization(DNNL_ARG_SRC, *problem.input, attributes, constants);
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, problem.scale_mask);
    constants[DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS] = *request.in.constant(Layer::kWeightScale);
  }
  if (problem.epilogue.output && !sweeps) {
    add_quantization(DNNL_ARG_DST, *problem.epilogue.output, attributes, constants);
  }
  const Desc weights = request.in.constant(Layer::kWeights) == nullptr
                           ? problem.weights
                           : Desc(problem.weights.get_dims(), problem.weights.get_data_type(),
                                  dnnl::memory::format_tag::any);
  const ElementType result_type = sweeps ? ElementType::F32 : request.out[0].element;
  const dnnl::primitive_desc descriptor = problem.describe(
      weights, plain_desc(problem.result_shape, result_type, problem.channels_last), attributes);
  if (!is_optimized(descriptor) || !is_exact(problem, request, descriptor)) return nullptr;
  return std::make_unique<LayerKernel>(descriptor, problem, request, std::move(*post_ops),
                                       constants, sweeps);
}

}  // namespace

std::unique_ptr<Kernel> prepare_layer(const LayerProblem& problem, const KernelRequest& request) {
  // An operand may broadcast the result to a larger output, which only the reference handles.
  if (element_count(problem.result_shape) != element_count(request.output_shape())) return nullptr;
  if (problem.input && !has_supported_int8_weights(request.in)) return nullptr;
  for (const EpilogueMethod method :
       {EpilogueMethod::SumPostOp, EpilogueMethod::BinaryPostOps, EpilogueMethod::Sweep}) {
    if (auto kernel = prepare_with(method, problem, request)) return kernel;
  }
  return nullptr;
}

}  // namespace ingot::onednn
