#include "runtime/planning/sharing.h"

#include <ranges>

#include "ir/ops/shape/concat.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/movement/copy_kernel.h"

namespace ingot {
namespace {

/// A view of memory outside the arena is made anew in each run, which costs as much as this copy.
constexpr std::size_t kLeastViewBytes = 2048;

class Sharer {
 public:
  Sharer(const Graph& graph, Plan& plan)
      : sharing_{std::vector<bool>(graph.value_id_limit()),
                 std::vector<std::optional<Part>>(graph.value_id_limit())},
        is_returned_(graph.value_id_limit()),
        writers_(graph.value_id_limit()) {
    for (const GraphOutput& output : graph.outputs()) is_returned_[output.value->id()] = true;
    for (const Step& step : std::views::reverse(plan.steps)) {
      if (step.kind == Step::Kind::View && is_returned_[step.node->output()->id()]) {
        is_returned_[step.node->input(0)->id()] = true;
      }
    }
  }

  void add(Step& step) {
    const auto* copy = dynamic_cast<const CopyKernel*>(step.kernel.get());
    const bool became_view = copy != nullptr && try_view(step, *copy);
    for (const Value* output : step.node->outputs()) {
      const std::size_t id = output->id();
      if (step.kind == Step::Kind::Kernel) {
        sharing_.in_arena[id] = !is_returned_[id];
        writers_[id] = {&step, output};
      } else if (step.kind == Step::Kind::View) {
        const std::size_t source = step.node->input(0)->id();
        sharing_.in_arena[id] = sharing_.in_arena[source];
        if (!became_view) writers_[id] = writers_[source];
      }
    }
    if (copy != nullptr && !became_view && step.node->op().is<Concat>()) place_parts(step);
  }

  Sharing take() { return std::move(sharing_); }

 private:
  /// The kernel that writes all of a value, perhaps under another shape.
  struct Writer {
    Step* step = nullptr;
    const Value* output = nullptr;
  };

  bool try_view(Step& step, const CopyKernel& copy) const {
    std::vector<std::int64_t> starts;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const std::optional<std::int64_t> start = copy.start_of_run(i);
      const Type& type = step.output_types[i];
      const bool pays = sharing_.in_arena[step.node->input(0)->id()] ||
                        byte_size(type.element, *type.extents()) >= kLeastViewBytes;
      if (!start || !pays || is_returned_[step.node->output(i)->id()]) return false;
      starts.push_back(*start);
    }
    step.kind = Step::Kind::View;
    step.view_starts = std::move(starts);
    step.kernel.reset();
    return true;
  }

  void place_parts(const Step& concat) {
    const Value* whole = concat.node->output();
    if (!sharing_.in_arena[whole->id()]) return;
    const Extents shape = *concat.output_types[0].extents();
    const std::int64_t axis =
        normalize_axis(concat.node->op().as<Concat>()->axis, std::ssize(shape));
    const bool is_contiguous = AxisSplit(shape, axis).outer == 1;
    if (!is_contiguous && axis + 1 != std::ssize(shape)) return;

    const auto& copy = dynamic_cast<const CopyKernel&>(*concat.kernel);
    for (std::size_t i = 0; i < concat.inputs.size(); ++i) {
      const Value* input = concat.node->input(i);
      const auto [writer, written] = writers_[input->id()];
      const std::optional<std::size_t> offset = copy.target_offset(i);
      if (writer == nullptr || !offset || !sharing_.in_arena[written->id()] ||
          sharing_.parts[written->id()]) {
        continue;
      }
      if (is_contiguous ? *offset % kTensorAlignment == 0
                        : try_spread(*writer, input, shape.back())) {
        sharing_.parts[written->id()] = Part{whole, *offset};
      }
    }
  }

  /// Only the Concat may read the rows, since it alone knows that they are spread.
  static bool try_spread(Step& writer, const Value* value, std::int64_t pitch) {
    if (value != writer.node->output(0) || value->uses().size() != 1) return false;
    const ThreadScope threads(writer.threads);
    if (!writer.kernel->spread_rows(pitch)) return false;
    writer.pitch = pitch;
    return true;
  }

  Sharing sharing_;
  /// By value: whether the caller gets it or a reshaped form of it.
  std::vector<bool> is_returned_;
  std::vector<Writer> writers_;
};

}  // namespace

Sharing share_memory(const Graph& graph, Plan& plan) {
  Sharer sharer(graph, plan);
  for (Step& step : plan.steps) sharer.add(step);
  return sharer.take();
}

}  // namespace ingot
