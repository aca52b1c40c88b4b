#include "ir/ops/elementwise/where.h"

#include "ir/dispatch.h"
#include "ir/ops/elementwise/broadcast_loop.h"
#include "ir/ops/elementwise/shape_rule.h"

namespace ingot {

Types Where::infer(const Operands& in) const {
  in.require_same_element(1);
  return {broadcast_type(in, in.element(1), [](const Dims& x) {
    if (x[0].is_number()) return x[0] == 0 ? x[2] : x[1];
    return x[1] == x[2] ? x[1] : Dim();
  })};
}

void Where::evaluate(Inputs in, Outputs out) const {
  const BroadcastLoop loop(out[0].shape(), {in[0].shape(), in[1].shape(), in[2].shape()});
  dispatch_width(out[0].type(), [&]<class T>() {
    const std::uint8_t* condition = in[0].bits<std::uint8_t>().data();
    const T* if_true = in[1].bits<T>().data();
    const T* if_false = in[2].bits<T>().data();
    T* y = out[0].mutable_bits<T>().data();
    loop.for_each_run(0, loop.size(), [&](const BroadcastLoop::Run& run) {
      for (std::int64_t i = 0; i < run.count; ++i) {
        const auto at = [&](std::size_t input) {
          return run.inputs[input] + (i * loop.step(input));
        };
        y[run.output + i] = condition[at(0)] != 0 ? if_true[at(1)] : if_false[at(2)];
      }
    });
  });
}

}  // namespace ingot
