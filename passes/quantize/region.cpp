#include "passes/quantize/region.h"

#include <cmath>
#include <ranges>

#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/binary.h"
#include "passes/quantize/plan.h"

namespace ingot {
namespace {

/// A stored input's step may be this many times the one that its result ends up with.
constexpr float kCoarsest = 4;
constexpr float kAveraging = 8;

/// What a node that is no layer does with u8 data.
enum class Role { None, Selects, Averages, Adds, Activates };

Role role_of(const Node& node) {
  if (node.output_count() != 1 || !is_activation_tensor(node.output())) return Role::None;
  if (const Pooling* pooling = pooling_of(node.op())) {
    // ONNX Runtime's int8 average gets the second kind wrong.
    if (pooling->kind == PoolKind::Lp || (pooling->ceil_mode && pooling->count_include_pad))
      return Role::None;
    return pooling->kind == PoolKind::Max ? Role::Selects : Role::Averages;
  }
  if (node.op().has(Trait::SelectsElements)) return Role::Selects;
  if (node.op().is<Add>()) return Role::Adds;
  return node.op().activation(node.operands()) ? Role::Activates : Role::None;
}

/// The inputs of such a node that carry activations.
std::vector<Use> data_uses(const Node& node) {
  std::vector<Use> uses;
  for (std::size_t slot = 0; slot < node.data_inputs().size(); ++slot) {
    if (is_activation_tensor(node.input(slot))) uses.push_back({&*Graph::position_of(node), slot});
  }
  return uses;
}

const Value* value_of(const Use& use) { return use.node->input(use.slot); }

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, const std::set<std::string>& excluded, const StepOf& step_of)
      : graph_(graph), excluded_(excluded), step_of_(step_of), facts_(graph.value_id_limit()) {}

  std::vector<StoredValue> find(const std::vector<Layer>& layers) {
    for (const Layer& layer : layers) add_layer(layer);
    for (const Node& node : std::views::reverse(graph_.nodes())) {
      if (role(node) == Role::None || !facts(node.output()).reaches_layer) continue;
      const std::int64_t axis = pooling_of(node.op()) ? 1 : *facts(node.output()).reaches_layer;
      // An average has less noise than its inputs.
      const float step =
          facts(node.output()).finest_step * (role(node) == Role::Averages ? kAveraging : 1);
      for (const Use& use : data_uses(node)) reach(value_of(use), axis, step);
    }
    for (const Node& node : graph_.nodes()) extend_through(node);
    for (const Node& node : graph_.nodes()) join_readers(node);
    return std::move(values_);
  }

 private:
  struct Facts {
    /// The axis that holds its channels, if it does.
    std::optional<std::int64_t> reaches_layer;
    /// The finest step among the layers that it reaches.
    float finest_step = INFINITY;
    bool comes_from_layer = false;
    /// It is a layer's result, or would be computed in that layer's epilogue.
    bool in_epilogue = false;
    std::optional<std::size_t> stored;
  };

  Facts& facts(const Value* value) { return facts_[value->id()]; }

  Role role(const Node& node) const {
    return is_excluded(node, excluded_) ? Role::None : role_of(node);
  }

  void reach(const Value* value, std::int64_t channel_axis, float step) {
    facts(value).finest_step = std::min(facts(value).finest_step, step);
    if (!facts(value).reaches_layer) facts(value).reaches_layer = channel_axis;
  }

  /// For a reader that is no layer.
  void store_if_fine(const Use& use) {
    const std::optional<float> step = step_of_(value_of(use)->origin.tensor);
    const float allowed = kCoarsest * facts(use.node->output()).finest_step *
                          (role(*use.node) == Role::Averages ? kAveraging : 1);
    if (step && *step <= allowed) store(use);
  }

  void store(const Use& use) {
    Value* value = use.node->input(use.slot);
    std::optional<std::size_t>& index = facts(value).stored;
    if (!index) {
      index = values_.size();
      values_.push_back({value, {}, value->origin.tensor, facts(value).reaches_layer.value()});
    }
    std::vector<Use>& readers = values_[*index].readers;
    const auto is_same = [&](const Use& other) {
      return other.node == use.node && other.slot == use.slot;
    };
    if (std::ranges::none_of(readers, is_same)) readers.push_back(use);
  }

  void add_layer(const Layer& layer) {
    reach(layer.data(), layer.channel_axis(), step_of_(layer.data()->origin.tensor).value());
    store({layer.node, 0});
    Facts& output = facts(layer.node->output());
    output.comes_from_layer = output.in_epilogue = layer.kind != LayerKind::Recurrent;
  }

  void extend_through(const Node& node) {
    const Role role = this->role(node);
    if (role == Role::None) return;
    std::vector<Use> uses = data_uses(node);
    const auto is_int8 = [&](const Use& use) {
      return facts(value_of(use)).comes_from_layer || facts(value_of(use)).stored;
    };
    if (uses.empty() || !std::ranges::all_of(uses, is_int8)) return;
    Facts& output = facts(node.output());
    output.comes_from_layer = true;
    if (role == Role::Adds || role == Role::Activates) {
      const auto fused = std::ranges::find_if(uses, [&](const Use& use) {
        return facts(value_of(use)).in_epilogue && value_of(use)->sole_reader() != nullptr;
      });
      if (fused != uses.end()) uses.erase(fused);
      // If no layer takes it, it starts a sweep, which has an epilogue too.
      output.in_epilogue = true;
    }
    // Where others read f32, as in squeeze-and-excite, codes for the average alone cost a sweep.
    const bool averages_alone =
        role == Role::Averages && value_of(uses[0])->sole_reader() != nullptr;
    if (output.reaches_layer && (role == Role::Adds || averages_alone)) {
      for (const Use& use : uses) store_if_fine(use);
    }
  }

  /// A value that is stored anyway serves every reader on the way to a layer.
  void join_readers(const Node& node) {
    const Role role = this->role(node);
    if (role == Role::None || !facts(node.output()).reaches_layer) return;
    const std::vector<Use> uses = data_uses(node);
    for (const Use& use : uses) {
      if (facts(value_of(use)).stored) store_if_fine(use);
    }
    // Selecting from stored values needs no new scale.
    const std::optional<std::size_t> output = facts(node.output()).stored;
    if (role == Role::Selects && output && !node.op().signature().inputs.is_variadic() &&
        !uses.empty()) {
      const std::optional<std::size_t> input = facts(value_of(uses[0])).stored;
      const auto is_this = [&](const Use& use) { return use.node == &node; };
      if (input && std::ranges::any_of(values_[*input].readers, is_this)) {
        values_[*output].range_of = values_[*input].range_of;
      }
    }
  }

  const Graph& graph_;
  const std::set<std::string>& excluded_;
  const StepOf& step_of_;
  std::vector<Facts> facts_;
  std::vector<StoredValue> values_;
};

}  // namespace

std::vector<StoredValue> find_stored_values(const Graph& graph, const std::vector<Layer>& layers,
                                            const std::set<std::string>& excluded,
                                            const StepOf& step_of) {
  return RegionFinder(graph, excluded, step_of).find(layers);
}

bool passes_on_values(const Node& node) {
  const Role role = role_of(node);
  return (role == Role::Selects || role == Role::Averages) && data_uses(node).size() == 1 &&
         !node.op().signature().inputs.is_variadic();
}

}  // namespace ingot
