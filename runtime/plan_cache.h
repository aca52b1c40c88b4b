// The plans of one graph in one session.
#pragma once

#include <unordered_map>

#include "runtime/planning/plan.h"
#include "runtime/recent_cache.h"

namespace ingot {

struct BoundPlan {
  Plan plan;
  /// The arena that its slots point into.
  const std::byte* arena = nullptr;
  /// For each dynamic step, its kernels by the shapes of its inputs.
  std::unordered_map<const Node*, RecentCache<std::unique_ptr<Kernel>>> dynamic_kernels;
};

using ShapeKey = std::vector<std::int64_t>;

/// Appends what a plan or kernel may depend on.
void append_shape(const Datum* datum, ShapeKey& key);

/// Keeps the most recent plans. Where sizes grow from one run to the next, as a cache's length
/// does, and few steps depend on them, one plan serves all of their values.
class PlanCache {
 public:
  PlanCache(const Graph& graph, KernelContext context);

  /// Inputs are as for `make_plan`. The plan stays valid until the next call.
  BoundPlan& plan_for(std::span<const Datum* const> inputs);

  /// Null before the first.
  const BoundPlan* latest() const { return plans_.latest(); }

 private:
  BoundPlan* plan_for_growth(std::span<const Datum* const> inputs);

  const Graph& graph_;
  KernelContext context_;
  RecentCache<BoundPlan> plans_;
  /// Of this run and of the one before.
  ShapeKey key_;
  ShapeKey previous_;
  /// The latest open key on which too many steps depended.
  ShapeKey rejected_;
};

}  // namespace ingot
