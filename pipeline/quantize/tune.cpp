#include "pipeline/quantize/tune.h"

#include "pipeline/quantize/timing.h"

namespace ingot {
namespace {

using Seconds = std::chrono::duration<double>;
using Names = std::set<std::string>;

constexpr const char* kReason = "it is faster in float on this CPU";

/// The least time of each node without subgraphs. One in a loop counts every iteration.
std::vector<TimedNode> timed_nodes(Runner& runner, const Sample& sample) {
  std::map<const Node*, double> least;
  repeat_for_timing(Patience::Thorough, [&] {
    std::map<const Node*, double> times;
    runner.run(sample, [&](const Node& node, auto /*outputs*/, std::chrono::nanoseconds time) {
      if (node.bodies.empty()) times[&node] += Seconds(time).count();
    });
    for (const auto& [node, time] : times) {
      double& known = least.try_emplace(node, time).first->second;
      known = std::min(known, time);
    }
  });
  std::vector<TimedNode> nodes;
  for_each_node(runner.graph(), [&](const Node& node) {
    if (least.contains(&node)) nodes.push_back({&node, least.at(&node)});
  });
  return nodes;
}

/// Nodes that u8 values join, in the order of their first.
std::vector<std::vector<TimedNode>> regions_of(const std::vector<TimedNode>& nodes) {
  std::map<const Node*, double> waiting;
  for (const auto& [node, seconds] : nodes) waiting[node] = seconds;
  std::vector<std::vector<TimedNode>> regions;
  for (const TimedNode& first : nodes) {
    std::vector<TimedNode> region;
    const auto join = [&](const Node* node) {
      if (const auto entry = waiting.extract(node)) region.push_back({node, entry.mapped()});
    };
    join(first.node);
    for (std::size_t next = 0; next < region.size();) {
      const Node* node = region[next++].node;
      std::vector<Value*> values = node->outputs();
      std::ranges::copy(node->inputs(), std::back_inserter(values));
      for (const Value* value : values) {
        if (value == nullptr || value->constant() || value->type.element != ElementType::U8)
          continue;
        join(value->producer());
        for (const Use& use : value->uses()) join(use.node);
      }
    }
    if (!region.empty()) regions.push_back(std::move(region));
  }
  return regions;
}

/// The int8 layers among the nodes, if those took longer than the same work in float.
std::vector<std::size_t> layers_if_slower(const QuantizationPlan& plan,
                                          const std::vector<TimedNode>& part,
                                          const std::vector<TimedNode>& floats) {
  Names origins;
  double excess = 0;
  for (const auto& [node, seconds] : part) {
    origins.insert(node->origins.begin(), node->origins.end());
    excess += seconds;
  }
  for (const auto& [node, seconds] : floats) {
    const auto is_in_part = [&](const std::string& name) { return origins.contains(name); };
    if (std::ranges::any_of(node->origins, is_in_part)) excess -= seconds;
  }
  std::vector<std::size_t> layers;
  for (std::size_t i = 0; excess > 0 && i < plan.layers.size(); ++i) {
    if (plan.layers[i].is_int8() && origins.contains(plan.layers[i].name)) layers.push_back(i);
  }
  return layers;
}

}  // namespace

std::vector<std::vector<std::size_t>> slower_parts(const QuantizationPlan& plan,
                                                   const std::vector<TimedNode>& int8,
                                                   const std::vector<TimedNode>& floats) {
  std::vector<std::vector<std::size_t>> parts(2);
  for (const std::vector<TimedNode>& region : regions_of(int8)) {
    std::ranges::copy(layers_if_slower(plan, region, floats), std::back_inserter(parts[0]));
  }
  for (const TimedNode& node : int8) {
    std::ranges::copy(layers_if_slower(plan, {node}, floats), std::back_inserter(parts[1]));
  }
  std::erase_if(parts, [](const auto& part) { return part.empty(); });
  return parts;
}

QuantizationPlan tune_plan(QuantizationPlan plan, const Candidates& candidates,
                           const Sample& sample) {
  constexpr std::size_t kRounds = 4;
  Runner floats = candidates.build(all_float(plan, kReason));
  const std::vector<TimedNode> float_times = timed_nodes(floats, sample);
  Runner best = candidates.build(plan);
  for (std::size_t round = 0; round < kRounds; ++round) {
    candidates.context().progress("tuning", round, kRounds);
    bool has_improved = false;
    for (const auto& part : slower_parts(plan, timed_nodes(best, sample), float_times)) {
      QuantizationPlan tried = with_float(plan, part, kReason);
      Runner runner = candidates.build(tried);
      if (const Timing both = time_beside(runner, best, sample, Patience::Thorough);
          both.model_ms >= both.float_ms) {
        continue;
      }
      plan = std::move(tried);
      best = std::move(runner);
      has_improved = true;
      break;
    }
    if (!has_improved) break;
  }
  candidates.context().progress("tuning", kRounds, kRounds);
  return time_beside(best, floats, sample, Patience::Thorough).is_clearly_faster()
             ? plan
             : all_float(plan, kReason);
}

}  // namespace ingot
