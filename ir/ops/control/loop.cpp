#include "ir/ops/control/loop.h"

#include <utility>

#include "ir/ops/control/bodies.h"
#include "ir/ops/control/pieces.h"

namespace ingot {
namespace {

/// Among the body's outputs, the carried values follow the condition.
constexpr std::size_t kFirstCarriedResult = 1;

/// The number of iterations, if no condition can end the loop early.
Dim certain_iterations(const Operands& in, const Type& next_condition) {
  if (in.has(Loop::kCondition)) {
    const std::optional<bool> starts = known_condition(in.tracked(Loop::kCondition));
    if (starts == false) return 0;
    if (!starts || known_condition(next_condition.contents) != true) return {};
  }
  if (!in.has(Loop::kTripCount)) return {};
  const std::optional<Dims> count = in.tracked(Loop::kTripCount);
  return count && count->size() == 1 ? maximum(count->front(), 0) : Dim();
}

std::int64_t trip_count(Inputs in) {
  if (!in.has(Loop::kTripCount)) return INT64_MAX;
  const Tensor& count = in[Loop::kTripCount];
  require(count.size() == 1, "the trip count must have one element, but is {}", count);
  return count.values<std::int64_t>().front();
}

void set_outputs_without_running(Inputs in, const std::vector<Datum>& arguments,
                                 std::size_t carried, Outputs out) {
  const Types results = in.infer_body(0, arguments);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Type& result = results[kFirstCarriedResult + i];
    const Datum datum = i < carried ? arguments[Loop::kFirstCarried + i] : empty_stack(result, 0);
    require(result.is_optional || !datum.is_none(), "it never ran, so output {} has no value", i);
    out.set(i, datum);
  }
}

}  // namespace

Types Loop::infer(const Operands& in) const {
  require(std::cmp_greater_equal(own_inputs, kFirstCarried) &&
              std::cmp_less_equal(own_inputs, in.size()),
          "own_inputs is {}, but the node has {}", own_inputs, counted(in.size(), "input"));
  require(in.has(kTripCount) || in.has(kCondition), "it has no trip count and no condition");
  if (in.has(kTripCount)) {
    require_tensor_of(in.type(kTripCount), ElementType::I64, "the trip count");
  }
  if (in.has(kCondition)) {
    require_tensor_of(in.type(kCondition), ElementType::Bool, "the condition");
  }
  const std::size_t carried = own_inputs - kFirstCarried;
  Types inputs = input_types_from(in, kFirstCarried);
  // The condition is true whenever the body runs.
  inputs.insert(inputs.begin(),
                {Type{ElementType::I64, Dims{}}, Type{ElementType::Bool, Dims{}, Dims{1}}});
  const Types results = infer_iterations(in, inputs, {kFirstCarried, kFirstCarriedResult, carried});
  require_tensor_of(results.front(), ElementType::Bool, "the body's condition");

  const Dim iterations = certain_iterations(in, results.front());
  const bool runs = iterations.is_number() && iterations.number() > 0;
  Types types(results.begin() + kFirstCarriedResult, results.end());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (i >= carried) {
      types[i] = stacked_type(types[i], iterations, 0);
    } else if (!runs) {
      // As in ONNX, the body decides whether the result is an optional.
      types[i].shape = inputs[kFirstCarried + i].shape;
      types[i].contents.reset();
    }
  }
  return types;
}

void Loop::evaluate(Inputs in, Outputs out) const {
  const std::size_t carried = own_inputs - kFirstCarried;
  const std::int64_t limit = trip_count(in);
  std::vector<Datum> arguments = inputs_from(in, kFirstCarried);
  arguments.insert(arguments.begin(), {Tensor::scalar<std::int64_t>(0), Tensor::scalar(true)});
  if (limit <= 0 || (in.has(kCondition) && !condition_of(in.datum(kCondition)))) {
    set_outputs_without_running(in, arguments, carried, out);
    return;
  }
  std::vector<std::vector<Tensor>> scans(out.size());
  for (std::int64_t iteration = 0; iteration < limit; ++iteration) {
    arguments.front() = Tensor::scalar(iteration);
    std::vector<Datum> results = in.run_body(0, arguments);
    std::move(results.begin() + kFirstCarriedResult,
              results.begin() + kFirstCarriedResult + carried, arguments.begin() + kFirstCarried);
    for (std::size_t i = carried; i < out.size(); ++i) {
      scans[i].push_back(results[kFirstCarriedResult + i].tensor());
    }
    if (in.has(kCondition) && !condition_of(results.front())) break;
  }
  for (std::size_t i = 0; i < carried; ++i) out.set(i, arguments[kFirstCarried + i]);
  for (std::size_t i = carried; i < out.size(); ++i) {
    const Tensor stack = stacked(std::move(scans[i]), 0);
    out.set(i, stack);
  }
}

}  // namespace ingot
