#include "passes/quantize/region.h"

#include <cmath>
#include <ranges>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/linear/matmul.h"
#include "passes/rewrite/pattern.h"

namespace ingot {
namespace {

/// What a node that is no layer does with u8 data.
enum class Role { None, Selects, Averages, Adds, Activates };

bool is_activation_tensor(const Value* value) {
  return value != nullptr && value->constant() == nullptr && value->type.is_tensor() &&
         value->type.element == ElementType::F32;
}

Role role_of(const Node& node) {
  if (node.output_count() != 1 || !is_activation_tensor(node.output())) return Role::None;
  if (const Pooling* pooling = pooling_of(node.op())) {
    if (pooling->kind == PoolKind::Lp) return Role::None;
    return pooling->kind == PoolKind::Max ? Role::Selects : Role::Averages;
  }
  if (node.op().has(Trait::SelectsElements)) return Role::Selects;
  if (node.op().is<Add>()) return Role::Adds;
  return node.op().activation(node.operands()) ? Role::Activates : Role::None;
}

/// The inputs of such a node that carry activations.
std::vector<Use> data_uses(const Node& node) {
  const bool all = node.op().is<Add>() || node.op().signature().inputs.most == kVariadic;
  std::vector<Use> uses;
  for (std::size_t slot = 0; slot < (all ? node.inputs().size() : 1); ++slot) {
    if (is_activation_tensor(node.input(slot))) uses.push_back({&*Graph::position_of(node), slot});
  }
  return uses;
}

const Value* value_of(const Use& use) { return use.node->input(use.slot); }

/// How the layer sums its weights, or why it cannot run in int8.
std::variant<WeightUse, std::string> examine_layer(const Node& node) {
  const Tensor* weights = node.input(1)->constant();
  if (weights == nullptr) return "its weights are not a float constant";
  if (weights->type() != ElementType::F32) return formatted("it computes in {}", weights->type());
  if (weights->size() == 0 || !is_activation_tensor(node.input(0)))
    return "its data is constant or empty";
  // With room for the sum of two.
  constexpr float kLargestWeight = 1e37F;
  if (!std::ranges::all_of(weights->values<float>(),
                           [](float w) { return std::abs(w) < kLargestWeight; })) {
    return "its weights are not finite";
  }
  WeightUse use{1, true};
  if (const auto* conv = node.op().as<Conv>()) {
    use = {0, !conv->is_depthwise(weights->shape())};
  } else if (const auto* gemm = node.op().as<Gemm>()) {
    if (gemm->trans_a) return "its data is transposed";
    use.channel_axis = gemm->trans_b ? 0 : 1;
  } else if (weights->rank() != 2) {
    return "its weights are not a matrix";
  }
  constexpr std::int64_t kLongestSum = INT32_MAX / (UINT8_MAX * INT8_MAX);
  if (weights->size() / weights->shape()[use.channel_axis] > kLongestSum) {
    return "its sums could overflow 32 bits";
  }
  return use;
}

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, const std::function<bool(const std::string&)>& has_range)
      : graph_(graph), has_range_(has_range), facts_(graph.value_id_limit()) {}

  Region find() {
    for (const Node& node : graph_.nodes()) add_if_layer(node);
    for (const Node& node : std::views::reverse(graph_.nodes())) {
      if (role_of(node) == Role::None || !facts(node.output()).reaches_layer) continue;
      for (const Use& use : data_uses(node)) facts(value_of(use)).reaches_layer = true;
    }
    for (const Node& node : graph_.nodes()) extend_through(node);
    for (const Node& node : graph_.nodes()) join_readers(node);
    return std::move(region_);
  }

 private:
  struct Facts {
    bool reaches_layer = false;
    bool comes_from_layer = false;
    /// It is a layer's result, or would be computed in that layer's epilogue.
    bool in_epilogue = false;
    std::optional<std::size_t> stored;
  };

  Facts& facts(const Value* value) { return facts_[value->id()]; }

  bool store(const Use& use) {
    Value* value = use.node->input(use.slot);
    if (!has_range_(value->origin.tensor)) return false;
    std::optional<std::size_t>& index = facts(value).stored;
    if (!index) {
      index = region_.values.size();
      region_.values.push_back({value, {}, value->origin.tensor});
    }
    std::vector<Use>& readers = region_.values[*index].readers;
    const auto is_same = [&](const Use& other) {
      return other.node == use.node && other.slot == use.slot;
    };
    if (std::ranges::none_of(readers, is_same)) readers.push_back(use);
    return true;
  }

  void add_if_layer(const Node& node) {
    if (!is_any_of<Conv, Gemm, MatMul>(node)) return;
    // A product of two activations has no weights.
    if (node.op().is<MatMul>() && node.input(0)->constant() == nullptr &&
        node.input(1)->constant() == nullptr) {
      return;
    }
    const auto verdict = examine_layer(node);
    const Use data{&*Graph::position_of(node), 0};
    if (const auto* reason = std::get_if<std::string>(&verdict)) {
      region_.float_layers.push_back({node.name(), *reason});
    } else if (!store(data)) {
      region_.float_layers.push_back({node.name(), "calibration saw no values of its input"});
    } else {
      region_.layers.push_back({data.node, std::get<WeightUse>(verdict)});
      facts(node.input(0)).reaches_layer = true;
      facts(node.output()).comes_from_layer = facts(node.output()).in_epilogue = true;
    }
  }

  void extend_through(const Node& node) {
    const Role role = role_of(node);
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
    if (output.reaches_layer && (role == Role::Adds || role == Role::Averages)) {
      for (const Use& use : uses) store(use);
    }
  }

  /// A value that is stored anyway serves every reader on the way to a layer.
  void join_readers(const Node& node) {
    const Role role = role_of(node);
    if (role == Role::None || !facts(node.output()).reaches_layer) return;
    const std::vector<Use> uses = data_uses(node);
    for (const Use& use : uses) {
      if (facts(value_of(use)).stored) store(use);
    }
    // Selecting from stored values needs no new scale.
    const std::optional<std::size_t> output = facts(node.output()).stored;
    if (role == Role::Selects && output && node.op().signature().inputs.most != kVariadic &&
        !uses.empty()) {
      if (const std::optional<std::size_t> input = facts(value_of(uses[0])).stored) {
        region_.values[*output].range_of = region_.values[*input].range_of;
      }
    }
  }

  const Graph& graph_;
  const std::function<bool(const std::string&)>& has_range_;
  std::vector<Facts> facts_;
  Region region_;
};

}  // namespace

Region find_region(const Graph& graph, const std::function<bool(const std::string&)>& has_range) {
  return RegionFinder(graph, has_range).find();
}

}  // namespace ingot
