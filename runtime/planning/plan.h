// How one graph runs for one set of input shapes: what is known ahead, each node's kernel, and
// where each value lives.
#pragma once

#include "runtime/planning/kernel_selection.h"

namespace ingot {

struct StepChain;

struct Step {
  enum class Kind {
    Constant,  ///< Computed while planning.
    View,      ///< Each output is input 0, or a run of its elements, under another shape.
    Kernel,    ///< All shapes are known, and the kernel is prepared.
    Dynamic,   ///< Shapes depend on data, so the kernel is found when it runs.
    Control,   ///< It runs subgraphs.
  };

  const Node* node;
  Kind kind;
  std::vector<const Datum*> inputs;
  std::vector<Datum*> outputs;
  /// As far as the plan knows them. A finished plan keeps them only in steps with heap outputs.
  Types output_types;
  /// For each input of a Dynamic step, whether it is the same in every run.
  std::vector<bool> constant_inputs;
  std::unique_ptr<Kernel> kernel;
  /// The team size under which the kernel is prepared and run.
  int threads = 1;
  /// For a view of runs, the element at which each output starts.
  std::vector<std::int64_t> view_starts;
  /// Not 0 if the kernel spreads the rows of output 0 this many elements apart.
  std::int64_t pitch = 0;
  /// Set in all steps of a chain: the index of its last step, which holds the chain and runs it for
  /// them all. Under an observer, who wants each node's output, they run one by one.
  std::optional<std::size_t> chain_end;
  std::shared_ptr<const StepChain> chain;

  /// Outputs that get new memory in every run. The others of a View or Kernel are in the arena.
  std::vector<std::size_t> heap_outputs;
  /// Slots that nothing reads after this step, and whose memory is not the arena's.
  std::vector<Datum*> expiring;
};

struct ArenaValue {
  Datum* slot;
  ElementType element;
  Extents shape;
  std::size_t offset;
};

/// Steps point into `slots`, so a plan cannot be copied.
struct Plan {
  /// Each value's datum, by its id.
  std::vector<Datum> slots;
  std::vector<Step> steps;

  std::vector<ArenaValue> arena_values;
  std::size_t arena_bytes = 0;
  /// The most that a prepared kernel needs.
  std::size_t scratch_bytes = 0;

  /// Keeps alive what was computed from weights alone, which plans share.
  std::vector<std::shared_ptr<const void>> shared_constants;
};

/// Axes of the graph's inputs, each as the input's index and the axis.
using InputAxes = std::set<std::pair<std::size_t, std::size_t>>;

/// `inputs` has a datum for each input of the graph, or null to use its default. The plan suits all
/// inputs with the same shapes, whatever their sizes on the `open` axes.
Plan make_plan(const Graph& graph, std::span<const Datum* const> inputs,
               const KernelContext& context, const InputAxes& open = {});

/// Fills in the plan's arena, and each step's heap outputs and expiring slots.
void assign_memory(const Graph& graph, Plan& plan);

}  // namespace ingot
