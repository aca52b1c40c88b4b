#include <ranges>

#include "runtime/planning/arena_layout.h"
#include "runtime/planning/plan.h"

namespace ingot {
namespace {

constexpr std::size_t kNoBuffer = SIZE_MAX;
constexpr std::size_t kAfterTheRun = SIZE_MAX;

/// Values that kernels write go to the arena, unless the caller gets them. A view shares the memory
/// of what it views, and so may an output with an input that dies in its step.
class MemoryPlanner {
 public:
  MemoryPlanner(const Graph& graph, Plan& plan)
      : plan_(plan),
        last_read_(graph.value_id_limit()),
        last_viewed_(graph.value_id_limit()),
        buffer_of_(graph.value_id_limit(), kNoBuffer) {
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
      const Node& node = *plan.steps[index].node;
      for (const Value* output : node.outputs()) last_read_[output->id()] = index;
      for (const Value* input : node.inputs()) {
        if (input != nullptr) last_read_[input->id()] = index;
      }
    }
    for (const GraphOutput& output : graph.outputs()) last_read_[output.value->id()] = kAfterTheRun;
    last_viewed_ = last_read_;
    for (const Step& step : std::views::reverse(plan.steps)) {
      if (step.kind != Step::Kind::View) continue;
      std::size_t& last = last_viewed_[step.node->input(0)->id()];
      last = std::max(last, last_viewed_[step.node->output()->id()]);
    }
  }

  void assign() {
    std::vector<std::size_t> buffer_of_arena_value;
    for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
      Step& step = plan_.steps[index];
      if (step.kind == Step::Kind::Constant) continue;
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        const std::size_t id = step.node->output(i)->id();
        buffer_of_[id] = find_buffer(index, i);
        if (buffer_of_[id] != kNoBuffer) {
          const Type& type = step.output_types[i];
          plan_.arena_values.push_back({step.outputs[i], type.element, *type.extents()});
          buffer_of_arena_value.push_back(buffer_of_[id]);
          continue;
        }
        step.heap_outputs.push_back(i);
        if (last_read_[id] != kAfterTheRun) {
          plan_.steps[last_read_[id]].expiring.push_back(step.outputs[i]);
        }
      }
    }
    const ArenaLayout layout = lay_out_arena(buffers_);
    plan_.arena_bytes = layout.bytes;
    for (std::size_t i = 0; i < plan_.arena_values.size(); ++i) {
      plan_.arena_values[i].offset = layout.offsets[buffer_of_arena_value[i]];
    }
  }

 private:
  std::size_t find_buffer(std::size_t index, std::size_t output) {
    const Step& step = plan_.steps[index];
    if (step.kind == Step::Kind::View) return buffer_of_[step.node->input(0)->id()];
    const std::size_t last_step = last_viewed_[step.node->output(output)->id()];
    if (step.kind != Step::Kind::Kernel || last_step == kAfterTheRun) return kNoBuffer;

    const Type& type = step.output_types[output];
    const std::size_t bytes = byte_size(type.element, *type.extents());
    const std::size_t reused = output == 0 ? reusable_buffer(index) : kNoBuffer;
    if (reused != kNoBuffer && buffers_[reused].bytes == bytes) {
      buffers_[reused].last_step = last_step;
      return reused;
    }
    buffers_.push_back({bytes, index, last_step});
    return buffers_.size() - 1;
  }

  std::size_t reusable_buffer(std::size_t index) const {
    const Step& step = plan_.steps[index];
    const std::optional<std::size_t> slot = step.kernel->reusable_input();
    if (!slot) return kNoBuffer;
    const std::size_t buffer = buffer_of_[step.node->input(*slot)->id()];
    if (buffer == kNoBuffer || buffers_[buffer].last_step != index) return kNoBuffer;
    const auto readers = std::ranges::count_if(step.node->inputs(), [&](const Value* input) {
      return input != nullptr && buffer_of_[input->id()] == buffer;
    });
    return readers == 1 ? buffer : kNoBuffer;
  }

  Plan& plan_;
  /// By value: the last step that reads it, and the last that reads it or a view of it.
  std::vector<std::size_t> last_read_;
  std::vector<std::size_t> last_viewed_;
  std::vector<std::size_t> buffer_of_;
  std::vector<Lifetime> buffers_;
};

}  // namespace

void assign_memory(const Graph& graph, Plan& plan) { MemoryPlanner(graph, plan).assign(); }

}  // namespace ingot
