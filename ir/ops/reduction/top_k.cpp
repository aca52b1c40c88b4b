#include "ir/ops/reduction/top_k.h"

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/reduction/lines.h"

namespace ingot {
namespace {

template <class T>
struct Candidate {
  T value;
  std::int64_t index;
};

template <class T>
bool above(T a, T b) {
  return a > b || (arithmetic::kIsNan(a) && !arithmetic::kIsNan(b));
}

/// Sorts the best `k` to the front.
template <class T>
void select(std::vector<Candidate<T>>& candidates, std::int64_t k, bool largest) {
  std::partial_sort(candidates.begin(), candidates.begin() + k, candidates.end(),
                    [largest](const Candidate<T>& a, const Candidate<T>& b) {
                      if (above(a.value, b.value)) return largest;
                      return above(b.value, a.value) ? !largest : a.index < b.index;
                    });
}

}  // namespace

Types TopK::infer(const Operands& in) const {
  in.require_element(1, kIntegers);
  require(!in.ranked(1) || !differ(product(in.dims(1)), 1), "k must be one number, but is {}",
          in.type(1));
  std::optional<Dims> dims = in.type(0).shape;
  if (dims) {
    Dim& size = (*dims)[normalize_axis(axis, in.rank(0))];
    const Dim k = in.contents(1).value_or(Dims(1)).front();
    require(
        !k.is_number() || (k.number() >= 0 && (!size.is_number() || k.number() <= size.number())),
        "k is {}, but axis {} has {} elements", k, axis, size);
    size = k;
  }
  return {Type{in.element(0), dims}, Type{ElementType::I64, dims}};
}

void TopK::evaluate(Inputs in, Outputs out) const {
  if (out[0].size() == 0) return;
  const AxisSplit split(in[0].shape(), normalize_axis(axis, in[0].rank()));
  const auto k = to_scalar<std::int64_t>(in[1]);
  std::int64_t* indices = out.has(1) ? out[1].mutable_values<std::int64_t>().data() : nullptr;
  dispatch_wide<float>(in[0].type(), [&]<class T>() {
    const Tensor wide = convert(in[0], element_type_of<T>());
    const std::span<const T> x = wide.bits<T>();
    std::vector<Candidate<T>> candidates(split.size);
    fill_as<T>(out[0], [&](T* values) {
      for_each_line(split, [&](const Line& line) {
        for (std::int64_t i = 0; i < split.size; ++i) {
          candidates[i] = {x[line.offset(i, split.size)], i};
        }
        select(candidates, k, largest);
        for (std::int64_t i = 0; i < k; ++i) {
          values[line.offset(i, k)] = candidates[i].value;
          if (indices != nullptr) indices[line.offset(i, k)] = candidates[i].index;
        }
      });
    });
  });
}

}  // namespace ingot
