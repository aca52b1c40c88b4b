#include "runtime/planning/kernel_selection.h"

#include "ir/convert.h"
#include "ir/custom_operator.h"
#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

class ReferenceKernel final : public Kernel {
 public:
  explicit ReferenceKernel(Operator op) : op_(std::move(op)) {}

  std::string name() const override { return "reference"; }
  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override { op_.evaluate(in, out); }

 private:
  Operator op_;
};

using WideConstants = std::vector<std::shared_ptr<const Datum>>;

/// Runs an f32 kernel on half floats. Constants are converted once.
class WidenedKernel final : public Kernel {
 public:
  WidenedKernel(std::unique_ptr<Kernel> kernel, WideConstants constants)
      : kernel_(std::move(kernel)), constants_(std::move(constants)) {}

  std::string name() const override { return kernel_->name(); }
  std::size_t scratch_bytes() const override { return kernel_->scratch_bytes(); }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    std::vector<const Datum*> inputs(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (in.has(i)) inputs[i] = constants_[i] ? constants_[i].get() : &in.datum(i);
    }
    evaluate_widened(Inputs(inputs), out, [&](Inputs wide_in, Outputs wide_out) {
      kernel_->run(wide_in, wide_out, scratch);
    });
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  WideConstants constants_;
};

bool has_elements(const Type& type) {
  const std::optional<Extents> extents = type.extents();
  return extents && element_count(*extents) > 0;
}

bool suits_fast_kernels(const std::vector<Operand>& inputs, const Types& outputs) {
  const auto is_exact = [](const Operand& input) {
    return input.type == nullptr || input.type->extents().has_value();
  };
  return !inputs.empty() && inputs[0].type != nullptr && has_elements(*inputs[0].type) &&
         std::ranges::all_of(inputs, is_exact) && std::ranges::all_of(outputs, has_elements);
}

std::unique_ptr<Kernel> find_fast_kernel(const Operator& op, const std::vector<Operand>& inputs,
                                         const Types& outputs, const KernelContext& context) {
  // It may have a built-in operator's name, but not its meaning.
  if (is_custom(op)) return nullptr;
  const Operands operands(inputs, outputs.size());
  for (const KernelEntry& entry : context.table != nullptr ? *context.table : kernel_table()) {
    if (context.choice == KernelChoice::LibraryOnly && entry.family != KernelFamily::OneDnn)
      continue;
    if (!entry.types.contains(operands.element(0)) ||
        std::ranges::find(entry.operators, op.name()) == entry.operators.end()) {
      continue;
    }
    if (!entry.spends_weights) context.weights.spent().restore(inputs);
    if (auto kernel = entry.prepare({op, operands, outputs, context.weights})) return kernel;
  }
  return nullptr;
}

Type widened(Type type) {
  if (kHalfFloats.contains(type.element)) type.element = ElementType::F32;
  return type;
}

std::unique_ptr<Kernel> find_widened_kernel(const Operator& op, std::vector<Operand> inputs,
                                            Types outputs, const KernelContext& context) {
  Types types(inputs.size());
  WideConstants constants(inputs.size());
  bool has_half = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Operand& input = inputs[i];
    if (input.type == nullptr || !kHalfFloats.contains(input.type->element)) continue;
    has_half = true;
    types[i] = widened(*input.type);
    input.type = &types[i];
    if (input.constant == nullptr) continue;
    constants[i] = context.weights.get(
        *input.constant, "f32", [&] { return Datum(convert(*input.constant, ElementType::F32)); });
    input.constant = &constants[i]->tensor();
  }
  if (!has_half) return nullptr;
  std::ranges::transform(outputs, outputs.begin(), widened);
  std::unique_ptr<Kernel> kernel = find_fast_kernel(op, inputs, outputs, context);
  if (!kernel) return nullptr;
  return std::make_unique<WidenedKernel>(std::move(kernel), std::move(constants));
}

}  // namespace

int threads_for(const Operator& op, const std::vector<Operand>& inputs, const Types& outputs,
                const KernelContext& context) {
  constexpr double kMultiplyAddsPerElement = 16;
  if (thread_count() == 1 || !suits_fast_kernels(inputs, outputs)) return thread_count();
  const Dim products = op.multiply_adds(Operands(inputs, outputs.size()));
  if (!products.is_number()) return thread_count();
  double work = static_cast<double>(products.number()) / kMultiplyAddsPerElement;
  const auto touch = [&](const Type& type) {
    work += static_cast<double>(element_count(*type.extents()));
  };
  std::ranges::for_each(outputs, touch);
  for (const Operand& input : inputs) {
    if (input.type != nullptr) touch(*input.type);
  }
  return static_cast<int>(
      std::clamp<double>(2 * work / context.least_shared_work, 1, thread_count()));
}

std::unique_ptr<Kernel> select_kernel(const Operator& op, const std::vector<Operand>& inputs,
                                      const Types& outputs, const KernelContext& context) {
  // An opaque operator may be the user's own, under a built-in one's name.
  if (context.choice != KernelChoice::ReferenceOnly && !op.has(Trait::Opaque) &&
      suits_fast_kernels(inputs, outputs)) {
    std::unique_ptr<Kernel> kernel = find_fast_kernel(op, inputs, outputs, context);
    if (!kernel && op.has(Trait::WidensHalf))
      kernel = find_widened_kernel(op, inputs, outputs, context);
    if (kernel) return kernel;
  }
  context.weights.spent().restore(inputs);
  return std::make_unique<ReferenceKernel>(op);
}

}  // namespace ingot
