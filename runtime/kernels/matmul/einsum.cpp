#include "runtime/kernels/matmul/einsum.h"

#include "ir/ops/linear/einsum.h"
#include "ir/ops/linear/einsum_equation.h"
#include "ir/ops/linear/matmul.h"
#include "runtime/kernels/movement/copy_plan.h"
#include "runtime/planning/kernel_selection.h"

namespace ingot {
namespace {

constexpr ElementType kOperandType = ElementType::F32;

/// An input or a partial result.
struct Factor {
  Labels labels;
  /// By label, and zero for one that the factor lacks.
  Extents strides;
};

/// The copy that lays a factor out densely, with its axes in this order.
CopyPlan plan_layout(const Factor& factor, const Labels& order, const Extents& sizes) {
  const Extents extents = permute(sizes, order);
  return {{.extents = extents, .strides = permute(factor.strides, order)},
          {.extents = extents, .strides = strides_of(extents)},
          kOperandType};
}

Factor dense_factor(const Labels& order, const Extents& sizes) {
  Factor factor{order, Extents(sizes.size())};
  const Extents strides = strides_of(permute(sizes, order));
  for (std::size_t axis = 0; axis < order.size(); ++axis)
    factor.strides[order[axis]] = strides[axis];
  return factor;
}

class EinsumKernel final : public Kernel {
 public:
  /// Multiplies the result so far by one more factor.
  struct Step {
    CopyPlan lay_out_left;
    CopyPlan lay_out_right;
    /// Of the left, the right and the result.
    std::array<Extents, 3> shapes;
    std::unique_ptr<Kernel> product;
  };

  EinsumKernel(std::vector<Step> steps, CopyPlan lay_out_result)
      : steps_(std::move(steps)), lay_out_result_(std::move(lay_out_result)) {
    for (std::size_t matrix = 0; matrix < kMatrices; ++matrix) {
      std::int64_t bytes = 0;
      for (const Step& step : steps_) {
        bytes = std::max<std::int64_t>(bytes, byte_size(kOperandType, step.shapes[matrix]));
      }
      offsets_[matrix + 1] =
          offsets_[matrix] + (ceil_divide(bytes, kTensorAlignment) * kTensorAlignment);
    }
  }

  std::string name() const override {
    return steps_.empty() ? "vector:einsum" : steps_.front().product->name();
  }

  std::size_t scratch_bytes() const override {
    std::size_t bytes = 0;
    for (const Step& step : steps_) bytes = std::max(bytes, step.product->scratch_bytes());
    return offsets_[kMatrices] + bytes;
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    // A single input is summed by multiplying it with ones.
    static constexpr float kOne = 1;
    const std::byte* result = in[0].data();
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const auto matrix = [&](Matrix which) -> Datum {
        return Tensor::wrap(kOperandType, step.shapes[which], scratch + offsets_[which]);
      };
      step.lay_out_left.run(result, scratch + offsets_[kLeft]);
      step.lay_out_right.run(
          in.has(i + 1) ? in[i + 1].data() : reinterpret_cast<const std::byte*>(&kOne),
          scratch + offsets_[kRight]);
      const Datum left = matrix(kLeft);
      const Datum right = matrix(kRight);
      Datum product = matrix(kResult);
      step.product->run(Inputs(std::array{&left, &right}), Outputs(std::array{&product}),
                        scratch + offsets_[kMatrices]);
      result = scratch + offsets_[kResult];
    }
    lay_out_result_.run(result, out[0].mutable_data());
  }

 private:
  enum Matrix : std::size_t { kLeft, kRight, kResult, kMatrices };

  std::vector<Step> steps_;
  CopyPlan lay_out_result_;
  /// Where each matrix starts in the scratch memory. The products' own scratch follows.
  std::array<std::size_t, kMatrices + 1> offsets_{};
};

std::unique_ptr<Kernel> prepare_product(const std::array<Extents, 3>& shapes,
                                        WeightCache& weights) {
  const Type left{kOperandType, to_dims(shapes[0])};
  const Type right{kOperandType, to_dims(shapes[1])};
  return select_kernel(MatMul{}, {{&left}, {&right}}, {{kOperandType, to_dims(shapes[2])}},
                       {weights, KernelChoice::Fastest});
}

}  // namespace

std::unique_ptr<Kernel> prepare_einsum(const KernelRequest& request) {
  std::vector<Dims> shapes;
  for (std::size_t i = 0; i < request.in.size(); ++i) shapes.push_back(request.in.dims(i));
  const EinsumEquation equation(request.op.as<Einsum>()->equation, shapes);
  const Extents sizes = *to_extents(equation.sizes);
  if (std::ranges::count(sizes, 0) > 0) return nullptr;

  std::vector<Factor> factors;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    factors.push_back({equation.inputs[i], equation.strides(i, request.input_shape(i))});
  }
  if (factors.size() == 1 && sizes.size() > equation.output.size()) {
    factors.push_back(dense_factor({}, sizes));
  }

  std::vector<EinsumKernel::Step> steps;
  Factor result = factors.front();
  for (auto next = factors.begin() + 1; next != factors.end(); ++next) {
    Labels kept = equation.output;
    for (const Factor& later : std::span(next + 1, factors.end()))
      kept = joined(kept, later.labels);
    const ProductLabels roles(result.labels, next->labels, kept);
    const auto count = [&](const Labels& labels) { return element_count(permute(sizes, labels)); };
    const std::int64_t batch = count(roles.batch);
    const std::array<Extents, 3> matrices{{{batch, count(roles.rows), count(roles.summed)},
                                           {batch, count(roles.summed), count(roles.columns)},
                                           {batch, count(roles.rows), count(roles.columns)}}};
    steps.push_back({plan_layout(result, joined(roles.batch, roles.rows, roles.summed), sizes),
                     plan_layout(*next, joined(roles.batch, roles.summed, roles.columns), sizes),
                     matrices, prepare_product(matrices, request.weights)});
    result = dense_factor(joined(roles.batch, roles.rows, roles.columns), sizes);
  }
  return std::make_unique<EinsumKernel>(std::move(steps),
                                        plan_layout(result, equation.output, sizes));
}

}  // namespace ingot
