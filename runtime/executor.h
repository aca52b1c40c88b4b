// Runs one graph for one session. Each subgraph has an executor of its own.
#pragma once

#include <unordered_map>

#include "runtime/planning/plan.h"
#include "runtime/recent_cache.h"
#include "runtime/recycler.h"

namespace ingot {

class Executor {
 public:
  Executor(const Graph& graph, KernelContext context);
  ~Executor();

  /// Inputs are as for `make_plan`. The results borrow nothing but the buffers, which kernels may
  /// write at any time, and which therefore start at kTensorAlignment.
  std::vector<Datum> run(std::span<const Datum* const> inputs, const RunObserver& observer,
                         OutputBuffers buffers = {});

  void list_kernels(std::map<const Node*, std::string>& kernels) const;
  std::size_t arena_bytes() const;

 private:
  /// Memory that only grows. Growing discards what it held.
  struct Block {
    std::byte* reserve(std::size_t wanted);
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
  };

  struct BoundPlan {
    Plan plan;
    /// The arena that its slots point into.
    const std::byte* arena = nullptr;
    /// For each dynamic step, its kernels by the shapes of its inputs.
    std::unordered_map<const Node*, RecentCache<std::unique_ptr<Kernel>>> dynamic_kernels;
  };

  class Bodies;

  BoundPlan& plan_for(std::span<const Datum* const> inputs);
  void run_steps(BoundPlan& bound, const RunObserver& observer, OutputBuffers buffers);
  void run_step(Step& step, BoundPlan& bound, const RunObserver& observer, OutputBuffers buffers);
  Datum new_output(const Step& step, std::size_t index, OutputBuffers buffers);
  void run_dynamic(Step& step, BoundPlan& bound);
  void run_control(Step& step, const RunObserver& observer);
  std::vector<Datum> run_body(const Graph& body, std::span<const Datum* const> inputs,
                              const RunObserver& observer);

  const Graph& graph_;
  KernelContext context_;
  RecentCache<BoundPlan> plans_;
  std::vector<std::int64_t> key_;
  Block arena_;
  Block scratch_;
  Recycler recycler_;
  std::unordered_map<const Graph*, std::unique_ptr<Executor>> bodies_;
};

}  // namespace ingot
