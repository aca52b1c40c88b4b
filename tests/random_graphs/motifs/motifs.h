// A motif adds one kind of pattern to a graph, in a random spelling, and gives its result.
#pragma once

#include "tests/random_graphs/motifs/parts.h"

namespace ingot::test {

struct Motif {
  std::string_view name;
  Value* (*build)(Builder& b, Value* x);
  /// The ranks of `x` that it takes.
  std::int64_t least_rank = 1;
  std::int64_t most_rank = 4;
};

const std::vector<Motif>& motifs();

std::vector<Motif> layer_motifs();
std::vector<Motif> picture_motifs();
std::vector<Motif> movement_motifs();
std::vector<Motif> redundancy_motifs();
std::vector<Motif> formula_motifs();
std::vector<Motif> attention_motifs();
std::vector<Motif> quantization_motifs();
std::vector<Motif> quantized_weight_motifs();
std::vector<Motif> control_motifs();

/// Gives a tame value, or raises Misfit.
Value* apply(Builder& b, const Motif& motif, Value* x);

/// The same, with null for a misfit.
Value* try_apply(Builder& b, const Motif& motif, Value* x);

}  // namespace ingot::test
