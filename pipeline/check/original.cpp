#include "pipeline/check/original.h"

#include "ir/precision.h"
#include "passes/stages.h"

namespace ingot {

Graph as_precise_as(const Graph& original, const Graph& candidate) {
  Graph copy = original.clone();
  if (!half_float_in(original) || half_float_in(candidate)) return copy;
  PassOptions options;
  for (const PassDescription& pass : describe_passes()) {
    if (pass.name != kWidenHalfPass) options.disabled.emplace(pass.name);
  }
  simplify(copy, options);
  return copy;
}

}  // namespace ingot
