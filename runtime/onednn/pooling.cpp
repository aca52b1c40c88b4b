#include "ir/ops/fused/layers.h"
#include "ir/ops/fused/pool.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/finite_guard.h"
#include "runtime/kernels/pooling/kernels.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/primitive.h"
#include "runtime/onednn/window_bounds.h"

namespace ingot::onednn {
namespace {

/// A pooling in oneDNN's terms, which has no ceil mode: more padding stands in for it.
struct PoolProblem {
  Extents data;
  Extents result;
  bool channels_last;
  Geometry geometry;
  dnnl::algorithm algorithm;

  dnnl::pooling_forward::primitive_desc describe(ElementType type,
                                                 const dnnl::post_ops& post_ops = {}) const {
    dnnl::primitive_attr attributes = strict_attributes();
    attributes.set_post_ops(post_ops);
    return {engine(),
            dnnl::prop_kind::forward_inference,
            algorithm,
            plain_desc(data, type, channels_last),
            plain_desc(result, type, channels_last),
            geometry.strides,
            geometry.kernel,
            Extents(geometry.rank(), 0),
            geometry.pads_begin,
            geometry.pads_end,
            attributes,
            /*allow_empty=*/true};
  }
};

std::optional<PoolProblem> state_problem(const FusedPool& op, const Extents& stored) {
  const Extents data = as_channels_first(stored, op.channels_last);
  Geometry geometry = op.pooling.geometry(data);
  if (op.pooling.kind == PoolKind::Lp || geometry.rank() < 1 || geometry.rank() > 3 ||
      !stays_near_input(geometry)) {
    return std::nullopt;
  }
  bool padded = false;
  bool overhangs = false;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    std::int64_t& end = geometry.pads_end[axis];
    const std::int64_t kernel = geometry.kernel[axis];
    const std::int64_t needed =
        geometry.source(axis, geometry.output[axis] - 1, kernel - 1) + 1 - geometry.input[axis];
    padded = padded || geometry.pads_begin[axis] > 0 || end > 0;
    overhangs = overhangs || needed > end;
    end = std::max<std::int64_t>(needed, 0);
    if (geometry.dilations[axis] != 1 || geometry.pads_begin[axis] >= kernel || end >= kernel) {
      return std::nullopt;
    }
  }
  dnnl::algorithm algorithm = dnnl::algorithm::pooling_max;
  if (op.pooling.kind == PoolKind::Average) {
    const bool counts_padding = op.pooling.count_include_pad && padded;
    if (counts_padding && overhangs) return std::nullopt;
    algorithm = counts_padding ? dnnl::algorithm::pooling_avg_include_padding
                               : dnnl::algorithm::pooling_avg_exclude_padding;
  }
  const Extents result =
      as_stored(with_spatial(data[0], data[1], geometry.output), op.channels_last);
  return PoolProblem{stored, result, op.channels_last, geometry, algorithm};
}

/// Pools the input straight into the output.
class DirectPool final : public Kernel {
 public:
  explicit DirectPool(const dnnl::primitive_desc& descriptor) : primitive_(descriptor) {}

  std::string name() const override { return primitive_.name(); }
  std::size_t scratch_bytes() const override { return primitive_.scratch_bytes(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    pool(in[0].data(), out[0].mutable_data(), scratch);
  }
  void pool(const void* source, void* target, std::byte* scratch) {
    primitive_.set(DNNL_ARG_SRC, source);
    primitive_.set(DNNL_ARG_DST, target);
    primitive_.execute(scratch);
  }

 private:
  Primitive primitive_;
};

/// Pools in f32, between a sweep that dequantizes and one that applies the epilogue.
class SweptPool final : public Kernel {
 public:
  SweptPool(const dnnl::primitive_desc& descriptor, const FusedPool& op,
            const KernelRequest& request)
      : pool_(descriptor),
        input_(op.input),
        before_({}, request.input_shape(0)),
        after_(op.epilogue, request, FusedPool::kFirstOperand),
        data_bytes_(op.input ? descriptor.src_desc().get_size() : 0),
        result_bytes_(descriptor.dst_desc().get_size()) {}

  std::string name() const override { return pool_.name() + "+sweep"; }
  std::size_t scratch_bytes() const override {
    return pool_.scratch_bytes() + data_bytes_ + result_bytes_;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::byte* data = scratch + pool_.scratch_bytes();
    std::byte* result = data + data_bytes_;
    if (input_) before_.run(in[0].data(), input_, in, data);
    pool_.pool(input_ ? data : in[0].data(), result, scratch);
    after_.run(result, std::nullopt, in, out[0].mutable_data());
  }

 private:
  DirectPool pool_;
  std::optional<Quantization> input_;
  EpilogueSweep before_;
  EpilogueSweep after_;
  std::size_t data_bytes_;
  std::size_t result_bytes_;
};

/// Empty unless one primitive does all of the node's work.
dnnl::primitive_desc describe_direct(const PoolProblem& problem, const FusedPool& op,
                                     ElementType type) {
  const std::optional<Quantization>& output = op.epilogue.output;
  if (!op.epilogue.steps.empty() || op.input.has_value() != output.has_value()) return {};
  // oneDNN pads with the integer 0, not with the zero point.
  if (problem.algorithm == dnnl::algorithm::pooling_avg_include_padding && op.input &&
      op.input->zero_point != 0) {
    return {};
  }
  if (op.input == output) return problem.describe(type);
  if (op.pooling.kind == PoolKind::Max) return {};
  const float ratio = op.input->scale / output->scale;
  dnnl::post_ops requantize;
  requantize.append_eltwise(
      dnnl::algorithm::eltwise_linear, ratio,
      static_cast<float>(output->zero_point) - (ratio * static_cast<float>(op.input->zero_point)));
  return problem.describe(type, requantize);
}

}  // namespace

std::unique_ptr<Kernel> prepare_pooling(const KernelRequest& request) {
  const auto* fused = request.op.as<FusedPool>();
  const FusedPool op = fused != nullptr ? *fused : FusedPool{*pooling_of(request.op)};
  const std::optional<PoolProblem> problem = state_problem(op, request.input_shape(0));
  if (!problem || request.out.size() > 1 || problem->result != request.output_shape())
    return nullptr;
  std::unique_ptr<Kernel> kernel;
  if (const auto direct = describe_direct(*problem, op, request.in.element(0));
      is_optimized(direct)) {
    kernel = std::make_unique<DirectPool>(direct);
  } else if (const auto in_floats = problem->describe(ElementType::F32);
             fused != nullptr && is_optimized(in_floats)) {
    kernel = std::make_unique<SweptPool>(in_floats, op, request);
  }
  if (!kernel || op.pooling.kind != PoolKind::Max || request.in.element(0) != ElementType::F32) {
    return kernel;
  }
  // oneDNN's maximum drops NaN, and starts from the lowest finite float.
  return guard_for_finite_data(request, std::move(kernel), prepare_separable_pooling(request));
}

}  // namespace ingot::onednn
