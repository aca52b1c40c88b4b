#include "ir/ops/elementwise/variadic.h"

#include <numeric>

#include "ir/ops/elementwise/arithmetic.h"
#include "ir/ops/elementwise/element_loops.h"
#include "ir/ops/elementwise/shape_rule.h"
#include "ir/strided_copy.h"

namespace ingot {

Types infer_variadic(VariadicKind kind, const Operands& in) {
  in.require_same_element();
  const auto fold = [kind](const Dim& a, const Dim& b) {
    if (kind == VariadicKind::Min) return minimum(a, b);
    return kind == VariadicKind::Max ? maximum(a, b) : a + b;
  };
  return {broadcast_type(in, in.element(0), [&](const Dims& x) {
    return std::accumulate(x.begin() + 1, x.end(), x.front(), fold);
  })};
}

void evaluate_variadic(VariadicKind kind, Inputs in, Outputs out) {
  dispatch_wide(in[0].type(), [&]<class T>() {
    Tensor total = broadcasted(convert(in[0], element_type_of<T>()), out[0].shape()).clone();
    for (std::size_t i = 1; i < in.size(); ++i) {
      combine_elements<T>(total, in[i], total, [kind](T a, T b) {
        if (kind == VariadicKind::Min) return arithmetic::kMinimum(a, b);
        return kind == VariadicKind::Max ? arithmetic::kMaximum(a, b) : arithmetic::kAdd(a, b);
      });
    }
    const auto divisor = static_cast<T>(kind == VariadicKind::Mean ? in.size() : 1);
    map_elements<T>(total, out[0], [&](T x) { return x / divisor; });
  });
}

}  // namespace ingot
