#include "runtime/executor.h"

#include "base/stop.h"
#include "ir/assumption.h"
#include "ir/inference.h"
#include "ir/interpreter.h"
#include "ir/ops/control/bodies.h"
#include "ir/ops/control/if.h"
#include "ir/ops/fused/padding.h"
#include "ir/strided_copy.h"
#include "runtime/cpu/threads.h"
#include "runtime/planning/chains.h"

namespace ingot {
namespace {

constexpr std::size_t kMaxKernelsPerDynamicStep = 8;

/// Later steps were planned for these types, and their kernels check nothing.
void check_results(const Step& step) {
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    require(step.output_types[i].admits(*step.outputs[i]), "output {} should be {}, but is {}", i,
            step.output_types[i], *step.outputs[i]);
  }
}

Tensor view_of(const Step& step, std::size_t output) {
  const Tensor& source = step.inputs[0]->tensor();
  Extents shape = *step.output_types[output].extents();
  if (step.view_starts.empty()) return source.reshaped(std::move(shape));
  const Tensor run =
      source.reshaped({source.size()}).rows(step.view_starts[output], element_count(shape));
  return run.reshaped(std::move(shape));
}

/// Shows spread rows as the dense tensor that an observer expects.
void observe(const Step& step, std::chrono::nanoseconds time, const RunObserver& observer) {
  if (step.pitch == 0) {
    observer(*step.node, step.outputs, time);
    return;
  }
  const Tensor& spread = step.outputs[0]->tensor();
  const std::int64_t width = spread.shape().back();
  Datum dense = Tensor::uninitialized(spread.type(), spread.shape());
  strided_copy(spread, 0, {step.pitch, 1}, {spread.size() / width, width}, dense.tensor());
  std::vector<Datum*> outputs = step.outputs;
  outputs[0] = &dense;
  observer(*step.node, outputs, time);
}

/// The value that this one is a reshaped form of, or itself.
const Value* unreshaped(const Value* value) {
  while (value->producer() != nullptr && value->producer()->op().has(Trait::Reshapes) &&
         value->producer()->output_count() == 1) {
    value = value->producer()->input(0);
  }
  return value;
}

/// Puts a run's inputs into the plan. However the run ends, the plan holds on to none of its data.
class RunData {
 public:
  RunData(const Graph& graph, Plan& plan, std::span<const Datum* const> inputs)
      : graph_(graph), plan_(plan), inputs_(inputs) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i] != nullptr) input_slot(i) = *inputs_[i];
    }
  }
  RunData(const RunData&) = delete;
  RunData& operator=(const RunData&) = delete;

  ~RunData() {
    for (const Step& step : plan_.steps) {
      for (const std::size_t i : step.heap_outputs) *step.outputs[i] = {};
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i] != nullptr) input_slot(i) = {};
    }
  }

 private:
  Datum& input_slot(std::size_t i) { return plan_.slots[graph_.inputs()[i].value->id()]; }

  const Graph& graph_;
  Plan& plan_;
  std::span<const Datum* const> inputs_;
};

}  // namespace

class Executor::Bodies final : public BodyRunner {
 public:
  Bodies(Executor& parent, const Node& node, const RunObserver& observer)
      : parent_(parent), node_(node), observer_(observer) {}

  std::vector<Datum> run(std::size_t body, std::span<const Datum> inputs) override {
    std::vector<const Datum*> pointers;
    pointers.reserve(inputs.size());
    for (const Datum& input : inputs) pointers.push_back(&input);
    return parent_.run_body(node_.bodies.at(body), pointers, observer_);
  }

  Types infer(std::size_t body, std::span<const Datum> inputs) override {
    return infer_results(node_.bodies.at(body), inputs);
  }

 private:
  Executor& parent_;
  const Node& node_;
  const RunObserver& observer_;
};

Executor::Executor(const Graph& graph, KernelContext context)
    : graph_(graph), context_(context), plans_(graph, context) {}

Executor::~Executor() = default;

std::byte* Executor::Block::reserve(std::size_t wanted) {
  if (wanted > bytes || !memory) {
    *this = {};
    *this = {allocate_aligned(wanted), wanted};
  }
  return memory.get();
}

BoundPlan& Executor::plan_for(std::span<const Datum* const> inputs) {
  BoundPlan& bound = plans_.plan_for(inputs);
  const std::byte* arena = arena_.reserve(bound.plan.arena_bytes);
  scratch_.reserve(bound.plan.scratch_bytes);
  if (bound.arena != arena) {
    for (const ArenaValue& value : bound.plan.arena_values) {
      *value.slot = Tensor::wrap(value.element, value.shape, arena + value.offset);
    }
    bound.arena = arena;
  }
  return bound;
}

std::vector<Datum> Executor::run(std::span<const Datum* const> inputs, const RunObserver& observer,
                                 OutputBuffers buffers, const GrowingCaches* caches) {
  caches_ = caches;
  // The body of a Loop may have no steps.
  StopScope::check();
  BoundPlan& bound = plan_for(inputs);
  const RunData data(graph_, bound.plan, inputs);
  run_steps(bound, observer, buffers);
  recycler_.end_run();
  std::vector<Datum> results;
  results.reserve(graph_.outputs().size());
  for (const GraphOutput& output : graph_.outputs()) {
    const Datum& result = bound.plan.slots[output.value->id()];
    const std::size_t index = results.size();
    const bool is_in_buffer = index < buffers.size() && !buffers[index].empty() &&
                              result.is_tensor() && result.tensor().data() == buffers[index].data();
    results.push_back(is_in_buffer ? result : result.owned());
  }
  return results;
}

void Executor::run_steps(BoundPlan& bound, const RunObserver& observer, OutputBuffers buffers) {
  using Clock = std::chrono::steady_clock;
  for (Step& step : bound.plan.steps) {
    const Clock::time_point start = observer ? Clock::now() : Clock::time_point();
    run_step(step, bound, observer, buffers);
    if (observer) {
      const bool ran = step.kind != Step::Kind::Constant;
      observe(step, ran ? Clock::now() - start : Clock::duration(), observer);
    }
    for (Datum* slot : step.expiring) *slot = {};
    StopScope::check();
  }
}

Datum Executor::new_output(const Step& step, std::size_t index, OutputBuffers buffers) {
  const Type& type = step.output_types[index];
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].empty() || unreshaped(graph_.outputs()[i].value) != step.node->output(index)) {
      continue;
    }
    Tensor tensor = Tensor::wrap(type.element, *type.extents(), buffers[i].data());
    if (byte_size(type.element, tensor.shape()) <= buffers[i].size()) return tensor;
  }
  return recycler_.allocate(type);
}

void Executor::run_step(Step& step, BoundPlan& bound, const RunObserver& observer,
                        OutputBuffers buffers) {
  switch (step.kind) {
    case Step::Kind::Constant:
      break;
    case Step::Kind::View:
      for (const std::size_t i : step.heap_outputs) *step.outputs[i] = view_of(step, i);
      break;
    case Step::Kind::Kernel:
      if (step.chain_end && !step.chain && !observer) break;
      for (const std::size_t i : step.heap_outputs) {
        if (i == 0 || !grows_caches(step)) *step.outputs[i] = new_output(step, i, buffers);
      }
      with_context([&] { return to_string(*step.node); },
                   [&] {
                     const ThreadScope threads(step.threads);
                     std::byte* const scratch = scratch_.memory.get();
                     if (step.chain && !observer) {
                       step.chain->kernels.run(step.chain->inputs, step.outputs[0]->tensor(),
                                               scratch);
                     } else if (grows_caches(step)) {
                       run_on_caches(*step.kernel, step, step.output_types, scratch);
                     } else {
                       step.kernel->run(Inputs(step.inputs), Outputs(step.outputs), scratch);
                     }
                   });
      // Whoever looks at each node compares all of its rows.
      if (observer && step.node->op().is<FusedPadding>())
        std::ranges::fill(step.outputs[0]->tensor().mutable_values<bool>(), false);
      break;
    case Step::Kind::Dynamic:
      run_dynamic(step, bound);
      break;
    case Step::Kind::Control:
      with_context([&] { return to_string(*step.node); }, [&] { run_control(step, observer); });
      break;
  }
}

void Executor::run_dynamic(Step& step, BoundPlan& bound) {
  ExactTypes types(*step.node, step.inputs);
  if (step.node->op().has(Trait::Reshapes) && types.output_types[0].extents()) {
    *step.outputs[0] = step.inputs[0]->tensor().owned().reshaped(*types.output_types[0].extents());
    return with_context([&] { return to_string(*step.node); }, [&] { check_results(step); });
  }
  // A kernel may rely on the plan's constants and on small integer inputs, but on no other value.
  key_.clear();
  const Operands seen(types.operands, step.outputs.size());
  for (std::size_t i = 0; i < step.inputs.size(); ++i) {
    append_shape(step.inputs[i], key_);
    if (!seen.has(i) || step.constant_inputs[i]) continue;
    types.input_types[i].contents = seen.tracked(i);
    types.operands[i].constant = nullptr;
    for (const Dim& element : types.input_types[i].contents.value_or(Dims())) {
      key_.push_back(element.number());
    }
  }
  with_context(
      [&] { return to_string(*step.node); },
      [&] {
        for (std::size_t i = 0; i < (grows_caches(step) ? 1 : step.outputs.size()); ++i) {
          *step.outputs[i] = recycler_.allocate(types.output_types[i]);
          append_shape(step.outputs[i], key_);
        }
        auto& kernels =
            bound.dynamic_kernels.try_emplace(step.node, kMaxKernelsPerDynamicStep).first->second;
        step.threads = threads_for(step.node->op(), types.operands, types.output_types, context_);
        const ThreadScope threads(step.threads);
        const auto select = [&] {
          return select_kernel(step.node->op(), types.operands, types.output_types, context_);
        };
        Kernel& kernel = *kernels.get(key_, select);
        std::byte* const scratch = scratch_.reserve(kernel.scratch_bytes());
        if (grows_caches(step)) {
          run_on_caches(kernel, step, types.output_types, scratch);
        } else {
          kernel.run(Inputs(step.inputs), Outputs(step.outputs), scratch);
        }
        check_results(step);
      });
}

bool Executor::grows_caches(const Step& step) const {
  return caches_ != nullptr && step.outputs.size() > 1 && caches_->contains(step.node->output(1));
}

void Executor::run_on_caches(Kernel& kernel, Step& step, const Types& types,
                             std::byte* scratch) const {
  const auto cache = [&](std::size_t i) -> GrowingCache& {
    return *caches_->at(step.node->output(i)).cache;
  };
  for (std::size_t i = 1; i < types.size(); ++i)
    *step.outputs[i] = cache(i).room_for(types[i].extents()->at(GrowingCache::kRowAxis));
  if (!kernel.run_on_caches(Inputs(step.inputs), Outputs(step.outputs), scratch))
    throw BrokenAssumption("its kernel cannot append to a cache");
  for (std::size_t i = 1; i < types.size(); ++i)
    *step.outputs[i] = cache(i).stand_in(*types[i].extents());
}

void Executor::run_control(Step& step, const RunObserver& observer) {
  for (Datum* output : step.outputs) *output = {};
  if (step.node->op().is<If>()) {
    // A branch can read the node's own inputs, which saves a copy of each.
    const Graph& branch =
        step.node->bodies.at(condition_of(*step.inputs[0]) ? If::kThen : If::kElse);
    const GrowingCaches caches =
        caches_ != nullptr ? caches_in_branch(*caches_, *step.node, branch) : GrowingCaches();
    std::vector<Datum> results =
        run_body(branch, std::span(step.inputs).subspan(1), observer, &caches);
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
      *step.outputs[i] = std::move(results.at(i));
  } else {
    Bodies bodies(*this, *step.node, observer);
    step.node->op().evaluate(Inputs(step.inputs, &bodies), Outputs(step.outputs));
  }
  check_results(step);
}

std::vector<Datum> Executor::run_body(const Graph& body, std::span<const Datum* const> inputs,
                                      const RunObserver& observer, const GrowingCaches* caches) {
  require(inputs.size() == body.inputs().size(), "a subgraph has {} inputs, but is given {}",
          body.inputs().size(), inputs.size());
  std::unique_ptr<Executor>& executor = bodies_[&body];
  if (!executor) executor = std::make_unique<Executor>(body, context_);
  return executor->run(inputs, observer, {}, caches);
}

void Executor::list_kernels(std::map<const Node*, std::string>& kernels) const {
  for (const auto& [graph, body] : bodies_) body->list_kernels(kernels);
  const BoundPlan* bound = plans_.latest();
  if (bound == nullptr) return;
  for (const Step& step : bound->plan.steps) {
    if (step.kind == Step::Kind::Constant) kernels[step.node] = "constant";
    if (step.kind == Step::Kind::View ||
        (step.kind == Step::Kind::Dynamic && step.node->op().has(Trait::Reshapes))) {
      kernels[step.node] = "view";
    }
    if (step.kind == Step::Kind::Control) kernels[step.node] = "reference";
    if (step.kind == Step::Kind::Kernel) kernels[step.node] = step.kernel->name();
  }
  for (const auto& [node, cache] : bound->dynamic_kernels) {
    if (const auto* kernel = cache.latest()) kernels[node] = (*kernel)->name();
  }
}

std::size_t Executor::arena_bytes() const {
  std::size_t bytes = arena_.bytes + scratch_.bytes;
  for (const auto& [graph, body] : bodies_) bytes += body->arena_bytes();
  return bytes;
}

}  // namespace ingot
