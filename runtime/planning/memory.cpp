#include <ranges>

#include "runtime/planning/arena_layout.h"
#include "runtime/planning/sharing.h"

namespace ingot {
namespace {

constexpr std::size_t kNoBuffer = SIZE_MAX;
constexpr std::size_t kAfterTheRun = SIZE_MAX;

/// Values that kernels write go to the arena, unless the caller gets them. A view shares the memory
/// of what it views, a part that of its whole, and an output may take that of an input that dies.
class MemoryPlanner {
 public:
  MemoryPlanner(const Graph& graph, Plan& plan)
      : plan_(plan),
        sharing_(share_memory(graph, plan)),
        last_read_(graph.value_id_limit()),
        bytes_(graph.value_id_limit()),
        places_(graph.value_id_limit()) {
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
      const Step& step = plan.steps[index];
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        const std::size_t id = step.node->output(i)->id();
        const Type& type = step.output_types[i];
        last_read_[id] = index;
        if (sharing_.in_arena[id]) bytes_[id] = byte_size(type.element, *type.extents());
      }
      for (const Value* input : step.node->inputs()) {
        if (input != nullptr) last_read_[input->id()] = last_step_to_read(step, index, input);
      }
    }
    for (const GraphOutput& output : graph.outputs()) last_read_[output.value->id()] = kAfterTheRun;
    last_viewed_ = last_read_;
    for (const Step& step : std::views::reverse(plan.steps)) {
      if (step.kind != Step::Kind::View) continue;
      std::size_t& last = last_viewed_[step.node->input(0)->id()];
      for (const Value* view : step.node->outputs())
        last = std::max(last, last_viewed_[view->id()]);
    }
  }

  void assign() {
    std::vector<Place> arena_places;
    for (std::size_t index = 0; index < plan_.steps.size(); ++index) {
      Step& step = plan_.steps[index];
      if (step.kind == Step::Kind::Constant) continue;
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        const std::size_t id = step.node->output(i)->id();
        if (sharing_.in_arena[id]) {
          const Type& type = step.output_types[i];
          plan_.arena_values.push_back({step.outputs[i], type.element, *type.extents()});
          places_[id] = find_place(index, i);
          arena_places.push_back(places_[id]);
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
    for (std::size_t i = 0; i < arena_places.size(); ++i) {
      plan_.arena_values[i].offset =
          layout.offsets[arena_places[i].buffer] + arena_places[i].offset;
    }
  }

 private:
  struct Place {
    std::size_t buffer = kNoBuffer;
    std::size_t offset = 0;
  };

  /// A chain reads what its steps take from outside when its last step runs.
  std::size_t last_step_to_read(const Step& step, std::size_t index, const Value* input) const {
    const bool is_inner = index > 0 && plan_.steps[index - 1].chain_end == step.chain_end &&
                          input->producer() == plan_.steps[index - 1].node;
    return is_inner ? index : step.chain_end.value_or(index);
  }

  Place find_place(std::size_t index, std::size_t output) {
    const Step& step = plan_.steps[index];
    if (step.kind == Step::Kind::View) {
      Place place = places_[step.node->input(0)->id()];
      if (!step.view_starts.empty()) {
        place.offset += step.view_starts[output] * byte_width(step.output_types[output].element);
      }
      return place;
    }
    const std::size_t id = step.node->output(output)->id();
    if (output == 0 && places_[id].buffer == kNoBuffer && !sharing_.parts[id]) {
      const std::size_t reused = reusable_buffer(index);
      if (reused != kNoBuffer && buffers_[reused].bytes == bytes_[id]) places_[id] = {reused};
    }
    return reserve(id, index);
  }

  /// Keeps memory for a value from this step on. A Concat's result gets it with its first part.
  Place reserve(std::size_t id, std::size_t index) {
    if (const std::optional<Part>& part = sharing_.parts[id]) {
      places_[id] = reserve(part->whole->id(), index);
      places_[id].offset += part->offset;
    } else if (places_[id].buffer == kNoBuffer) {
      places_[id] = {buffers_.size()};
      buffers_.push_back({bytes_[id], index, index});
    }
    std::size_t& last_step = buffers_[places_[id].buffer].last_step;
    last_step = std::max(last_step, last_viewed_[id]);
    return places_[id];
  }

  std::size_t reusable_buffer(std::size_t index) const {
    const Step& step = plan_.steps[index];
    const std::optional<std::size_t> slot = step.kernel->reusable_input();
    if (!slot || step.chain_end) return kNoBuffer;
    const std::size_t buffer = places_[step.node->input(*slot)->id()].buffer;
    if (buffer == kNoBuffer || buffers_[buffer].last_step != index) return kNoBuffer;
    const auto readers = std::ranges::count_if(step.node->inputs(), [&](const Value* input) {
      return input != nullptr && places_[input->id()].buffer == buffer;
    });
    return readers == 1 ? buffer : kNoBuffer;
  }

  Plan& plan_;
  Sharing sharing_;
  /// By value: the last step that reads it, and the last that reads it or a view of it.
  std::vector<std::size_t> last_read_;
  std::vector<std::size_t> last_viewed_;
  /// By value in the arena.
  std::vector<std::size_t> bytes_;
  std::vector<Place> places_;
  std::vector<Lifetime> buffers_;
};

}  // namespace

void assign_memory(const Graph& graph, Plan& plan) { MemoryPlanner(graph, plan).assign(); }

}  // namespace ingot
