#include "runtime/planning/plan.h"

#include "base/limits.h"
#include "base/stop.h"
#include "ir/inference.h"
#include "runtime/cpu/threads.h"
#include "runtime/planning/chains.h"
#include "runtime/planning/constant_node.h"

namespace ingot {
namespace {

/// What follows from shapes is kept with the plan up to this size. Larger results, such as
/// attention masks, are left to fast kernels.
constexpr std::int64_t kMaxPlannedElements = 4096;

/// Ordered from most to least stable.
enum class Known { ForModel, ForPlan, AtRunTime };

/// Refuses before any kernel is prepared for such a size, and before the first step runs.
void require_room_for_outputs(const Step& step) {
  for (const Type& type : step.output_types) {
    const std::optional<Extents> extents = type.extents();
    if (!extents) continue;
    with_context([&] { return to_string(*step.node); },
                 [&] { require_within_tensor_limit(type.element, *extents); });
  }
}

class Planner {
 public:
  Planner(const Graph& graph, const KernelContext& context)
      : context_(context),
        types_(graph.value_id_limit()),
        known_(graph.value_id_limit(), Known::AtRunTime) {
    plan_.slots.resize(graph.value_id_limit());
    plan_.steps.reserve(graph.nodes().size());
    for (const Value* value : graph.constants()) fix(value, *value->constant(), Known::ForModel);
  }

  void add_input(const GraphInput& input, const Datum* datum) {
    if (datum == nullptr) {
      fix(input.value, input.default_value.value(), Known::ForModel);
    } else {
      types_[input.value->id()] = Type::of(*datum, input.value->type);
    }
  }

  void open_axis(const GraphInput& input, std::size_t axis) {
    const std::optional<Dims>& declared = input.value->type.shape;
    types_[input.value->id()].shape->at(axis) = declared ? declared->at(axis) : Dim();
  }

  void add_step(const Node& node) {
    StopScope::check();
    Step step{&node};
    step.inputs.reserve(node.inputs().size());
    std::vector<Operand> operands;
    Known known = Known::ForModel;
    for (const Value* input : node.inputs()) {
      const Datum* slot = input != nullptr ? &plan_.slots[input->id()] : nullptr;
      step.inputs.push_back(slot);
      operands.emplace_back();
      if (input != nullptr) {
        operands.back() = {&types_[input->id()], slot->is_tensor() ? &slot->tensor() : nullptr};
        known = std::max(known, known_[input->id()]);
      }
      step.constant_inputs.push_back(operands.back().constant != nullptr);
    }
    step.output_types = infer_node(node, operands);
    for (std::size_t i = 0; i < node.output_count(); ++i) {
      step.outputs.push_back(&plan_.slots[node.output(i)->id()]);
      types_[node.output(i)->id()] = step.output_types[i];
    }
    if (!node.op().has(Trait::Reshapes)) require_room_for_outputs(step);
    step.kind = compute_ahead(step, known) ? Step::Kind::Constant : kind_of(step, operands);
    if (step.kind == Step::Kind::Kernel) {
      step.threads = threads_for(node.op(), operands, step.output_types, context_);
      const ThreadScope threads(step.threads);
      step.kernel = with_context(
          [&] { return to_string(node); },
          [&] { return select_kernel(node.op(), operands, step.output_types, context_); });
    }
    plan_.steps.push_back(std::move(step));
  }

  Plan take() { return std::move(plan_); }

 private:
  void fix(const Value* value, const Datum& datum, Known known) {
    types_[value->id()] = Type::of(datum, value->type);
    plan_.slots[value->id()] = datum;
    known_[value->id()] = known;
  }

  bool compute_ahead(const Step& step, Known inputs_known) {
    const Node& node = *step.node;
    if (node.op().has(Trait::Opaque) || !node.bodies.empty()) return false;
    const auto fix_outputs = [&](const std::vector<Datum>& results, Known known) {
      for (std::size_t i = 0; i < results.size(); ++i) fix(node.output(i), results[i], known);
      return true;
    };
    const auto evaluate = [&] { return evaluate_constant_node(node, step.inputs, context_); };
    if (inputs_known == Known::ForModel) {
      const std::string key = formatted("{}", static_cast<const void*>(&node));
      const auto results = context_.weights.get(Tensor(), key, evaluate);
      plan_.shared_constants.push_back(results);
      return fix_outputs(*results, Known::ForModel);
    }
    if (node.output_count() == 1) {
      if (const auto tensor = step.output_types[0].known_tensor()) {
        return fix_outputs({*tensor}, Known::ForPlan);
      }
    }
    const auto is_small = [](const Type& type) {
      const std::optional<Extents> extents = type.extents();
      return extents && element_count(*extents) <= kMaxPlannedElements;
    };
    return inputs_known == Known::ForPlan && std::ranges::all_of(step.output_types, is_small) &&
           fix_outputs(evaluate(), Known::ForPlan);
  }

  static Step::Kind kind_of(const Step& step, const std::vector<Operand>& operands) {
    if (!step.node->bodies.empty()) return Step::Kind::Control;
    const auto is_exact = [](const Type& type) { return type.extents().has_value(); };
    const auto is_settled = [&](const Operand& operand) {
      return operand.type == nullptr || is_exact(*operand.type);
    };
    if (!std::ranges::all_of(operands, is_settled) ||
        !std::ranges::all_of(step.output_types, is_exact)) {
      return Step::Kind::Dynamic;
    }
    const bool is_view = step.node->op().has(Trait::Reshapes) && step.outputs.size() == 1;
    return is_view ? Step::Kind::View : Step::Kind::Kernel;
  }

  const KernelContext& context_;
  Plan plan_;
  Types types_;
  std::vector<Known> known_;
};

/// Every session keeps many plans, so each drops what no run reads.
void trim(Plan& plan) {
  for (Step& step : plan.steps) {
    if (step.kind != Step::Kind::Dynamic) step.constant_inputs = std::vector<bool>();
    if (step.heap_outputs.empty()) step.output_types = Types();
  }
  plan.arena_values.shrink_to_fit();
}

}  // namespace

Plan make_plan(const Graph& graph, std::span<const Datum* const> inputs,
               const KernelContext& context, const InputAxes& open) {
  Planner planner(graph, context);
  for (std::size_t i = 0; i < inputs.size(); ++i) planner.add_input(graph.inputs()[i], inputs[i]);
  for (const auto& [input, axis] : open) planner.open_axis(graph.inputs()[input], axis);
  for (const Node& node : graph.nodes()) planner.add_step(node);
  Plan plan = planner.take();
  chain_steps(plan);
  assign_memory(graph, plan);
  for (const Step& step : plan.steps) {
    if (!step.kernel) continue;
    const ThreadScope threads(step.threads);
    plan.scratch_bytes = std::max(plan.scratch_bytes, step.kernel->scratch_bytes());
    if (step.chain)
      plan.scratch_bytes = std::max(plan.scratch_bytes, step.chain->kernels.scratch_bytes());
  }
  trim(plan);
  return plan;
}

}  // namespace ingot
