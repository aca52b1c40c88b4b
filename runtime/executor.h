// Runs one graph for one session. Each subgraph has an executor of its own.
#pragma once

#include <unordered_map>

#include "runtime/plan_cache.h"
#include "runtime/recycler.h"

namespace ingot {

class Executor {
 public:
  Executor(const Graph& graph, KernelContext context);
  ~Executor();

  /// Inputs are as for `make_plan`. The results borrow nothing but the buffers, which kernels may
  /// write at any time, and which therefore start at kTensorAlignment.
  std::vector<Datum> run(std::span<const Datum* const> inputs, const RunObserver& observer,
                         OutputBuffers buffers = {}, const GrowingCaches* caches = nullptr);

  void list_kernels(std::map<const Node*, std::string>& kernels) const;
  std::size_t arena_bytes() const;

 private:
  /// Memory that only grows. Growing discards what it held.
  struct Block {
    std::byte* reserve(std::size_t wanted);
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
  };

  class Bodies;

  BoundPlan& plan_for(std::span<const Datum* const> inputs);
  void run_steps(BoundPlan& bound, const RunObserver& observer, OutputBuffers buffers);
  void run_step(Step& step, BoundPlan& bound, const RunObserver& observer, OutputBuffers buffers);
  Datum new_output(const Step& step, std::size_t index, OutputBuffers buffers);
  void run_dynamic(Step& step, BoundPlan& bound);
  bool grows_caches(const Step& step) const;
  void run_on_caches(Kernel& kernel, Step& step, const Types& types, std::byte* scratch) const;
  void run_control(Step& step, const RunObserver& observer);
  std::vector<Datum> run_body(const Graph& body, std::span<const Datum* const> inputs,
                              const RunObserver& observer, const GrowingCaches* caches = nullptr);

  const Graph& graph_;
  KernelContext context_;
  PlanCache plans_;
  std::vector<std::int64_t> key_;
  Block arena_;
  Block scratch_;
  Recycler recycler_;
  /// Those of the current run, or null.
  const GrowingCaches* caches_ = nullptr;
  std::unordered_map<const Graph*, std::unique_ptr<Executor>> bodies_;
};

}  // namespace ingot
