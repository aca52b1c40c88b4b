#include "ir/ops/reduction/cumulative.h"

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/reduction/lines.h"

namespace ingot {

template <CumulativeKind Kind>
Types Cumulative<Kind>::infer(const Operands& in) const {
  in.require_element(1, kIntegers);
  require(!in.ranked(1) || !differ(product(in.dims(1)), 1),
          "the axis must be one number, but is {}", in.type(1));
  const std::optional<Extents> axis = in.integers(1);
  if (axis && in.ranked(0)) normalize_axis(axis->front(), in.rank(0));
  return {in.like(0)};
}

template <CumulativeKind Kind>
void Cumulative<Kind>::evaluate(Inputs in, Outputs out) const {
  constexpr bool kSums = Kind == CumulativeKind::Sum;
  const AxisSplit split(in[0].shape(),
                        normalize_axis(to_scalar<std::int64_t>(in[1]), in[0].rank()));
  dispatch_wide(in[0].type(), [&]<class T>() {
    const Tensor wide = convert(in[0], element_type_of<T>());
    const std::span<const T> x = wide.bits<T>();
    fill_as<T>(out[0], [&](T* y) {
      for_each_line(split, [&](const Line& line) {
        T total = kSums ? 0 : 1;
        for (std::int64_t i = 0; i < split.size; ++i) {
          const std::int64_t at = line.offset(reverse ? split.size - 1 - i : i, split.size);
          const T before = total;
          total = kSums ? arithmetic::kAdd(total, x[at]) : arithmetic::kMultiply(total, x[at]);
          y[at] = exclusive ? before : total;
        }
      });
    });
  });
}

template struct Cumulative<CumulativeKind::Sum>;
template struct Cumulative<CumulativeKind::Product>;

}  // namespace ingot
