#include "tests/random_graphs/generator.h"

#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Value* first_input(Builder& b, const Motif& motif) {
  const std::int64_t rank = b.between(motif.least_rank, motif.most_rank);
  const bool is_dynamic = b.chance(0.45);
  // Where sizes coincide, a wrong axis raises no error.
  const bool is_cube = b.chance(0.25);
  const std::int64_t edge = b.between(2, 4);
  Sizes sizes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    std::int64_t size = axis == 0 ? b.between(1, 3) : b.pick({1, 2, 3, 4, 4, 5, 6, 8});
    if (b.chance(0.03)) size = b.pick({0, 16, 17});
    if (is_cube) size = edge;
    if (is_dynamic && b.chance(axis == 0 ? 0.8 : 0.35)) {
      sizes.emplace_back(size, b.pick<std::int64_t>({0, 1, 1, 2, 3, 5, size, size}));
    } else {
      sizes.emplace_back(size);
    }
  }
  return b.input(sizes, b.pick<Range>({{-1, 1}, {-1, 1}, {-4, 4}, {0, 2}}));
}

/// Gives inner values other uses, which a rewrite has to keep.
void add_side_outputs(Builder& b, Values& outputs) {
  const Values inner = b.tame_values();
  for (int left = b.pick({0, 0, 0, 1, 1, 2}); left > 0 && !inner.empty(); --left) {
    Value* value = b.pick(inner);
    switch (b.between(0, 4)) {
      case 0:
        outputs.push_back(b.op("Shape", {value}));
        break;
      case 1:
        outputs.push_back(activation(b, value));
        break;
      default:
        outputs.push_back(value);
    }
  }
}

std::optional<RandomGraph> attempt(std::uint64_t seed, const Motif& first) {
  Builder b(seed);
  RandomGraph result;
  Values outputs{apply(b, first, first_input(b, first))};
  result.motifs.emplace_back(first.name);
  for (std::int64_t left = b.between(0, 3); left > 0; --left) {
    const bool branches = b.chance(0.2) && !b.tame_values().empty();
    const Motif motif = b.pick(motifs());
    Value* next = try_apply(b, motif, branches ? b.pick(b.tame_values()) : outputs.back());
    if (next == nullptr) continue;
    if (!branches) outputs.pop_back();
    outputs.push_back(next);
    result.motifs.emplace_back(motif.name);
  }
  add_side_outputs(b, outputs);
  for (Value* output : outputs) {
    b.graph.add_output(formatted("y{}", b.graph.outputs().size()), output);
  }
  for (std::size_t run = 0; run < kRuns; ++run) {
    std::vector<Datum> inputs;
    for (const GraphInput& input : b.graph.inputs()) inputs.push_back(b.data(input.value)[run]);
    std::optional<Expectation> expected = expectation_for(b.graph, inputs);
    if (!expected) return std::nullopt;
    result.runs.push_back({std::move(inputs), std::move(*expected)});
  }
  result.graph = std::move(b.graph);
  return result;
}

}  // namespace

RandomGraph random_graph(std::uint64_t seed) {
  constexpr int kMaxAttempts = 500;
  Dice dice(seed);
  // The first motif stays through all attempts, or those that are hard to please would be rare.
  const Motif& first = motifs()[seed % motifs().size()];
  for (int attempts = 0; attempts < kMaxAttempts; ++attempts) {
    try {
      if (auto graph = attempt(dice.between(0, INT64_MAX - 1), first)) return std::move(*graph);
    } catch (const Misfit&) {
      continue;
    }
  }
  internal_fault("the motif {} fits no input", first.name);
}

}  // namespace ingot::test
