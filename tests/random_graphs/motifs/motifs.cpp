#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {

const std::vector<Motif>& motifs() {
  static const std::vector<Motif> all = [] {
    std::vector<Motif> list;
    for (const auto family :
         {layer_motifs, picture_motifs, movement_motifs, redundancy_motifs, formula_motifs,
          attention_motifs, quantization_motifs, quantized_weight_motifs, control_motifs}) {
      std::ranges::copy(family(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

Value* apply(Builder& b, const Motif& motif, Value* x) {
  b.slip_rate = b.pick({0.0, 0.1});
  while (b.rank(x) < motif.least_rank) x = b.op("Unsqueeze", {x, b.integers({0})});
  while (b.rank(x) > motif.most_rank) {
    x = b.op("ReduceMean", {x, b.integers({any_axis(b, x)})}, {{"keepdims", 0}});
  }
  Value* result = motif.build(b, x);
  need(b.is_tame(result));
  return result;
}

Value* try_apply(Builder& b, const Motif& motif, Value* x) {
  try {
    return apply(b, motif, x);
  } catch (const Misfit&) {
    return nullptr;
  }
}

}  // namespace ingot::test
