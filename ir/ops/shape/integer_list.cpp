#include "ir/ops/shape/integer_list.h"

#include "base/error.h"
#include "ir/convert.h"

namespace ingot {

std::optional<Dims> integer_list(const Operands& in, std::size_t i) {
  in.require_element(i, kIntegers);
  require(!in.ranked(i) || in.rank(i) <= 1, "input {} must be a list of integers, but is {}", i,
          in.type(i));
  return in.contents(i);
}

std::optional<Extents> number_list(const Operands& in, std::size_t i) {
  const std::optional<Dims> list = integer_list(in, i);
  return list ? to_extents(*list) : std::nullopt;
}

std::optional<Extents> listed_axes(const Operands& in, std::size_t i, std::int64_t count) {
  const std::optional<Extents> axes = in.has(i) ? number_list(in, i) : identity_permutation(count);
  if (!axes) return std::nullopt;
  return normalize_axes(*axes, in.rank(0));
}

Extents listed_axes(Inputs in, std::size_t i, std::int64_t count) {
  return in.has(i) ? normalize_axes(to_vector<std::int64_t>(in[i]), in[0].rank())
                   : identity_permutation(count);
}

void require_sizes(const Dims& sizes, std::string_view what) {
  for (const Dim& size : sizes) {
    require(!size.is_number() || size.number() >= 0, "{} cannot be negative, found {}", what,
            sizes);
  }
}

}  // namespace ingot
