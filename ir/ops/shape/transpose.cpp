#include "ir/ops/shape/transpose.h"

#include "ir/strided_copy.h"

namespace ingot {

Permutation Transpose::permutation(std::int64_t rank) const {
  Permutation axes = identity_permutation(rank);
  if (perm.empty()) return {axes.rbegin(), axes.rend()};
  require(std::ranges::is_permutation(perm, axes), "{} is no permutation of {} axes", perm, rank);
  return perm;
}

Types Transpose::infer(const Operands& in) const {
  if (!in.ranked(0) && perm.empty()) return {in.like(0)};
  const Dims dims = in.type(0).shape.value_or(Dims(perm.size()));
  return {{in.element(0), permute(dims, permutation(std::ssize(dims))), in.tracked(0)}};
}

void Transpose::evaluate(Inputs in, Outputs out) const {
  transpose_into(in[0], permutation(in[0].rank()), out[0]);
}

}  // namespace ingot
