#include "runtime/plan_cache.h"

#include "ir/well_formed.h"
#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

constexpr std::size_t kMaxPlans = 32;
/// In a key, for any size.
constexpr std::int64_t kOpenSize = -3;

bool serves(const ShapeKey& planned, const ShapeKey& key) {
  return std::ranges::equal(planned, key, [](std::int64_t own, std::int64_t given) {
    return own == given || own == kOpenSize;
  });
}

bool is_layer(const Node& node) {
  return node.input(1) != nullptr && node.input(1)->constant() != nullptr && multiplies(node);
}

/// Each dynamic step finds its kernel anew in every run. That pays if they are few, or if they are
/// only what lies between layers, such as a decoder's masks.
bool is_mostly_prepared(const Plan& plan) {
  std::int64_t nodes = 0;
  std::int64_t dynamic = 0;
  std::set<bool> layers_are_dynamic;
  for (const Step& step : plan.steps) {
    const bool is_dynamic = step.kind == Step::Kind::Dynamic;
    nodes += step.kind != Step::Kind::Constant ? 1 : 0;
    dynamic += is_dynamic ? 1 : 0;
    // Planning a node infers all of its bodies too.
    for (const Graph& body : step.node->bodies) nodes += std::ssize(body.nodes());
    if (is_layer(*step.node)) layers_are_dynamic.insert(is_dynamic);
  }
  return 3 * dynamic <= nodes || layers_are_dynamic == std::set{false};
}

}  // namespace

void append_shape(const Datum* datum, ShapeKey& key) {
  constexpr std::int64_t kAbsent = -1;
  constexpr std::int64_t kNoTensor = -2;
  if (datum == nullptr || !datum->is_tensor()) {
    key.push_back(datum == nullptr ? kAbsent : kNoTensor);
    return;
  }
  const Extents& shape = datum->tensor().shape();
  key.push_back(std::ssize(shape));
  key.insert(key.end(), shape.begin(), shape.end());
}

PlanCache::PlanCache(const Graph& graph, KernelContext context)
    : graph_(graph), context_(context), plans_(kMaxPlans) {}

BoundPlan& PlanCache::plan_for(std::span<const Datum* const> inputs) {
  std::swap(key_, previous_);
  // A run within the host's own parallel region has fewer threads than the session's others.
  key_.assign({thread_count()});
  for (const Datum* input : inputs) append_shape(input, key_);
  BoundPlan* found = plans_.find([&](const ShapeKey& planned) { return serves(planned, key_); });
  if (found == nullptr) found = plan_for_growth(inputs);
  if (found != nullptr) return *found;
  return plans_.get(key_, [&] { return BoundPlan{make_plan(graph_, inputs, context_)}; });
}

/// Null unless sizes have only grown since the run before, and such a plan pays.
BoundPlan* PlanCache::plan_for_growth(std::span<const Datum* const> inputs) {
  if (previous_.size() != key_.size() || previous_[0] != key_[0]) return nullptr;
  ShapeKey open_key = key_;
  InputAxes open;
  std::size_t at = 1;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::int64_t rank = key_[at];
    if (previous_[at++] != rank) return nullptr;
    for (std::int64_t axis = 0; axis < rank; ++axis, ++at) {
      if (key_[at] < previous_[at]) return nullptr;
      if (key_[at] == previous_[at]) continue;
      open_key[at] = kOpenSize;
      open.emplace(input, axis);
    }
  }
  if (open.empty() || open_key == rejected_) return nullptr;
  Plan plan = make_plan(graph_, inputs, context_, open);
  if (is_mostly_prepared(plan))
    return &plans_.get(open_key, [&] { return BoundPlan{std::move(plan)}; });
  rejected_ = open_key;
  return nullptr;
}

}  // namespace ingot
