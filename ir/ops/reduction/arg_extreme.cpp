#include "ir/ops/reduction/arg_extreme.h"

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/reduction/lines.h"

namespace ingot {
namespace {

template <Extreme Wanted, class T>
bool beats(T a, T b) {
  if (arithmetic::kIsNan(a)) return !arithmetic::kIsNan(b);
  return Wanted == Extreme::Largest ? a > b : a < b;
}

}  // namespace

template <Extreme Wanted>
Types ArgExtreme<Wanted>::infer(const Operands& in) const {
  if (!in.ranked(0)) return {Type{ElementType::I64}};
  Dims dims = in.dims(0);
  const auto along = dims.begin() + normalize_axis(axis, in.rank(0));
  require(*along != 0, "axis {} is empty, so it has no extreme value", axis);
  *along = 1;
  if (!keepdims) dims.erase(along);
  return {Type{ElementType::I64, dims}};
}

template <Extreme Wanted>
void ArgExtreme<Wanted>::evaluate(Inputs in, Outputs out) const {
  const AxisSplit split(in[0].shape(), normalize_axis(axis, in[0].rank()));
  const std::span<std::int64_t> y = out[0].mutable_values<std::int64_t>();
  dispatch_wide<float>(in[0].type(), [&]<class T>() {
    const Tensor wide = convert(in[0], element_type_of<T>());
    for_each_line(split, [&](const Line& line) {
      const T* x = wide.bits<T>().data() + line.offset(0, split.size);
      std::int64_t found = 0;
      T best = x[0];
      for (std::int64_t i = 1; i < split.size; ++i) {
        const T value = x[i * line.stride];
        if (select_last_index ? !beats<Wanted>(best, value) : beats<Wanted>(value, best)) {
          found = i;
          best = value;
        }
      }
      y[line.offset(0, 1)] = found;
    });
  });
}

template struct ArgExtreme<Extreme::Largest>;
template struct ArgExtreme<Extreme::Smallest>;

}  // namespace ingot
