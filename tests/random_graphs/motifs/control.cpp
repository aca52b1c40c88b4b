// If and Loop, with other motifs inside and values captured from outside.
#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

Builder new_body(Builder& outer) { return Builder(outer.between(0, INT32_MAX), Graph::Role::Body); }

Value* capture(Builder& body, const Builder& outer, const Value* value) {
  return body.input(value->type, outer.data(value));
}

Value* any_motif(Builder& body, Value* x) {
  Value* y = try_apply(body, body.pick(motifs()), x);
  return y != nullptr ? y : x;
}

Value* condition(Builder& b, Value* x) {
  switch (b.between(0, 2)) {
    case 0:
      return b.filled({}, b.pick({0, 1}), ElementType::Bool);
    case 1:
      return b.op("Greater", {size_of(b, x, any_axis(b, x)), b.integers({b.between(-1, 3)})});
    default:
      return b.input({}, {0, 1}, ElementType::Bool);
  }
}

Value* branch(Builder& b, Value* x) {
  const Values inputs{condition(b, x), activation(b, x), partner(b, x)};
  NodeSpec spec{If{}, inputs, 2};
  for (std::size_t i = 0; i < If::kSignature.bodies; ++i) {
    Builder body = new_body(b);
    Value* data = capture(body, b, inputs[1]);
    Value* other = capture(body, b, inputs[2]);
    if (body.chance(0.6)) data = body.pick({plus, times})(body, data, other);
    body.graph.add_output("", any_motif(body, data));
    body.graph.add_output("", body.pick({data, other, body.weights({1})}));
    spec.bodies.push_back(std::move(body.graph));
  }
  const Values results = b.add(std::move(spec));
  return b.chance(0.3) ? plus(b, results[0], results[1]) : results[0];
}

Value* loop(Builder& b, Value* x) {
  Value* count = b.chance(0.6) ? b.integer(b.between(0, 3)) : b.input({}, {0, 2}, ElementType::I64);
  Value* proceeds = b.filled({}, b.slips() ? 0 : 1, ElementType::Bool);
  // A capture that equals the carried value at first, but not later.
  Value* other = b.chance(0.4) ? x : partner(b, x);
  Builder body = new_body(b);
  const Tensor zero = Tensor::scalar<std::int64_t>(0);
  Value* iteration = body.input(Type::of(zero), {zero, zero});
  Value* flag = capture(body, b, proceeds);
  Value* carried = capture(body, b, x);
  Value* y = body.pick({plus, times})(body, carried, capture(body, b, other));
  if (body.chance(0.3)) y = plus(body, y, cast(body, iteration, ElementType::F32));
  body.graph.add_output("",
                        body.chance(0.7) ? flag : body.op("Less", {iteration, body.integer(1)}));
  body.graph.add_output("", body.op("Tanh", {any_motif(body, y)}));
  body.graph.add_output("", body.pick({y, carried}));
  NodeSpec spec{Loop{Loop::kFirstCarried + 1}, {count, proceeds, x, other}, 2};
  spec.bodies.push_back(std::move(body.graph));
  return b.pick(b.add(std::move(spec)));
}

}  // namespace

std::vector<Motif> control_motifs() { return {{"If", branch}, {"Loop", loop}}; }

}  // namespace ingot::test
