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

/// Leaves the best `k` of a line in `best`, in order. Most elements need only one comparison, with
/// the worst of the best so far.
template <class T, bool Largest>
void select(const T* line, std::int64_t stride, std::int64_t count, std::int64_t k,
            std::vector<Candidate<T>>& best) {
  constexpr std::int64_t kSpare = 32;
  const auto leads = [](const Candidate<T>& a, const Candidate<T>& b) {
    if (above(a.value, b.value)) return Largest;
    return above(b.value, a.value) ? !Largest : a.index < b.index;
  };
  best.clear();
  std::int64_t i = 0;
  for (; i < k; ++i) best.push_back({line[i * stride], i});
  for (T worst = std::ranges::max(best, leads).value; i < count; worst = best.back().value) {
    for (std::int64_t room = k + kSpare; i < count; ++i) {
      const T value = line[i * stride];
      if (Largest ? value <= worst : value >= worst) continue;
      if (room-- == 0) break;
      best.push_back({value, i});
    }
    std::ranges::nth_element(best, best.begin() + (k - 1), leads);
    best.resize(k);
  }
  std::ranges::sort(best, leads);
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
    std::vector<Candidate<T>> candidates;
    fill_as<T>(out[0], [&](T* values) {
      for_each_line(split, [&](const Line& line) {
        (largest ? select<T, true> : select<T, false>)(&x[line.offset(0, split.size)], split.inner,
                                                       split.size, k, candidates);
        for (std::int64_t i = 0; i < k; ++i) {
          values[line.offset(i, k)] = candidates[i].value;
          if (indices != nullptr) indices[line.offset(i, k)] = candidates[i].index;
        }
      });
    });
  });
}

}  // namespace ingot
