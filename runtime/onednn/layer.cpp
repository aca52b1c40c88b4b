#include "runtime/onednn/layer.h"

#include "runtime/cpu/sizes.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/onednn/exactness.h"

namespace ingot::onednn {
namespace {

using Layer = FusedLayer;

/// From fastest to most general.
enum class EpilogueMethod { SumPostOp, BinaryPostOps, Sweep, ReorderAndSweep };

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

bool has_supported_int8_weights(const Operands& in) {
  if (in.constant(Layer::kWeights) == nullptr || in.constant(Layer::kWeightScale) == nullptr) {
    return false;
  }
  if (!in.has(Layer::kWeightZeroPoint)) return true;
  const Tensor* zero_points = in.constant(Layer::kWeightZeroPoint);
  return zero_points != nullptr &&
         std::ranges::count(zero_points->values<std::int8_t>(), 0) == zero_points->size();
}

/// Takes a tensor between the layout or type that it has and the one that a primitive has.
class Reordering {
 public:
  /// Its memory is the next after `scratch_bytes`, which it raises.
  Reordering(const Desc& from, const Desc& to, const Desc& inner, std::size_t& scratch_bytes)
      : reorder_(dnnl::reorder::primitive_desc(engine(), from, engine(), to, strict_attributes())),
        offset_(scratch_bytes) {
    scratch_bytes += reorder_.scratch_bytes() + aligned_size(inner.get_size());
  }

  /// Where the primitive's side lies.
  std::byte* inner(std::byte* scratch) const {
    return scratch + offset_ + reorder_.scratch_bytes();
  }

  void run(const void* from, void* to, std::byte* scratch) {
    reorder_.set(DNNL_ARG_FROM, from);
    reorder_.set(DNNL_ARG_TO, to);
    reorder_.execute(scratch + offset_);
  }

 private:
  Primitive reorder_;
  std::size_t offset_;
};

class LayerKernel final : public Kernel {
 public:
  LayerKernel(const dnnl::primitive_desc& descriptor, const LayerProblem& problem,
              const KernelRequest& request, PostOps post_ops, const Constants& constants,
              bool sweeps, std::shared_ptr<const bool> proof)
      : primitive_(descriptor),
        post_ops_(std::move(post_ops)),
        has_bias_(problem.has_bias),
        proof_(std::move(proof)),
        scratch_bytes_(primitive_.scratch_bytes()) {
    for (const auto& [argument, values] : constants) primitive_.set_constant(argument, values);
    const auto bring = [&](std::optional<Reordering>& place, const Desc& stored,
                           const Desc& wanted) {
      if (stored != wanted) place.emplace(stored, wanted, wanted, scratch_bytes_);
    };
    bring(data_order_, problem.data, descriptor.src_desc());
    if (const Tensor* weights = request.in.constant(Layer::kWeights)) {
      packed_ = pack(request.weights, *weights, problem.weights, descriptor.weights_desc());
    } else {
      bring(weights_order_, problem.weights, descriptor.weights_desc());
    }
    if (!sweeps) return;
    sweep_.emplace(problem.epilogue, request, problem.first_operand);
    const Desc result = plain_desc(problem.result_shape, ElementType::F32, problem.channels_last);
    if (result != descriptor.dst_desc()) {
      result_order_.emplace(descriptor.dst_desc(), result, descriptor.dst_desc(), scratch_bytes_);
    }
    // Floats are swept where they are.
    if (problem.epilogue.output) result_bytes_ = result.get_size();
  }

  std::string name() const override { return primitive_.name() + (sweep_ ? "+sweep" : ""); }
  std::size_t scratch_bytes() const override { return scratch_bytes_ + result_bytes_; }
  std::optional<std::size_t> reusable_input() const override { return post_ops_.accumulated; }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    const auto brought = [&](std::optional<Reordering>& order, std::size_t slot) -> const void* {
      if (!order) return in[slot].data();
      order->run(in[slot].data(), order->inner(scratch), scratch);
      return order->inner(scratch);
    };
    std::byte* result = result_bytes_ > 0 ? scratch + scratch_bytes_ : out[0].mutable_data();
    if (post_ops_.accumulated) out[0].copy_from(in[*post_ops_.accumulated]);
    primitive_.set(DNNL_ARG_SRC, brought(data_order_, Layer::kData));
    primitive_.set(DNNL_ARG_WEIGHTS,
                   packed_ ? packed_.get() : brought(weights_order_, Layer::kWeights));
    if (has_bias_) primitive_.set(DNNL_ARG_BIAS, in[Layer::kBias].data());
    for (const auto& [argument, slot] : post_ops_.operands)
      primitive_.set(argument, in[slot].data());
    primitive_.set(DNNL_ARG_DST, result_order_ ? result_order_->inner(scratch) : result);
    primitive_.execute(scratch);
    if (result_order_) result_order_->run(result_order_->inner(scratch), result, scratch);
    if (sweep_) sweep_->run(result, std::nullopt, in, out[0].mutable_data());
  }

 private:
  Primitive primitive_;
  PostOps post_ops_;
  bool has_bias_;
  std::shared_ptr<const bool> proof_;
  std::size_t scratch_bytes_;
  std::shared_ptr<const void> packed_;
  std::optional<Reordering> data_order_;
  std::optional<Reordering> weights_order_;
  std::optional<Reordering> result_order_;
  std::optional<EpilogueSweep> sweep_;
  std::size_t result_bytes_ = 0;
};

Desc in_any_layout(const Desc& desc, dnnl::memory::data_type type) {
  return {desc.get_dims(), type, dnnl::memory::format_tag::any};
}

std::unique_ptr<Kernel> prepare_with(EpilogueMethod method, const LayerProblem& problem,
                                     const KernelRequest& request) {
  const bool reorders = method == EpilogueMethod::ReorderAndSweep;
  const bool sweeps = reorders || method == EpilogueMethod::Sweep;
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
  using Type = dnnl::memory::data_type;
  const Type weights_type = problem.weights.get_data_type();
  const Type data_type = weights_type == Type::bf16 ? Type::bf16 : problem.data.get_data_type();
  const Desc result =
      plain_desc(problem.result_shape, sweeps ? ElementType::F32 : request.out[0].element,
                 problem.channels_last);
  const dnnl::primitive_desc descriptor = problem.describe(
      reorders ? in_any_layout(problem.data, data_type)
               : Desc(problem.data.get_dims(), data_type, problem.data.get_strides()),
      reorders || request.in.constant(Layer::kWeights) != nullptr
          ? in_any_layout(problem.weights, weights_type)
          : problem.weights,
      reorders ? in_any_layout(result, Type::f32) : result, attributes);
  if (!is_optimized(descriptor)) return nullptr;
  auto proof = problem.input ? proof_of_exactness(problem, request, descriptor) : nullptr;
  if (problem.input && !proof) return nullptr;
  return std::make_unique<LayerKernel>(descriptor, problem, request, std::move(*post_ops),
                                       constants, sweeps, std::move(proof));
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
  // Integer layers have Ingot's own kernels to fall back on.
  return problem.input ? nullptr : prepare_with(EpilogueMethod::ReorderAndSweep, problem, request);
}

}  // namespace ingot::onednn
