// Follows the rows through subgraphs, where all rows take the same way.
#include "importer/samples/rows/facts.h"
#include "ir/ops/control/bodies.h"
#include "ir/ops/control/if.h"
#include "ir/ops/control/loop.h"
#include "ir/ops/control/scan.h"

namespace ingot::rows {
namespace {

Facts facts_from(const Step& step, std::size_t first) {
  Facts facts;
  for (const Fact* input : std::span(step.inputs).subspan(first)) facts.push_back(*input);
  return facts;
}

bool is_shared(const Step& step, std::size_t slot) {
  return !step.in.has(slot) || step.inputs[slot]->kind == Kind::Shared;
}

bool is_per_row(const Fact& fact) { return fact.kind == Kind::Rows || fact.kind == Kind::Copied; }

/// Whether both are shared, or have their rows in one place.
bool are_alike(const Fact& a, const Fact& b) {
  if (a.kind == Kind::Shared) return b.kind == Kind::Shared;
  return is_per_row(a) && is_per_row(b) && a.place == b.place;
}

/// The node's output that a body's result becomes, with a new axis in front of `stacked_axis`.
Fact output_of(const Step& step, std::size_t output, const Fact& result,
               std::optional<std::int64_t> stacked_axis = std::nullopt) {
  const Type& type = step.out[output];
  if (result.kind == Kind::Shared) return {.type = type};
  if (!is_per_row(result)) return {.kind = Kind::Joined, .type = type, .obstacle = result.obstacle};
  RowPlace place = result.place;
  if (stacked_axis &&
      normalize_axis(*stacked_axis, std::ssize(*result.type.shape) + 1) <= place.axis) {
    ++place.axis;
  }
  return step.placed(output, Kind::Rows, place);
}

Facts follow_if(const Step& step) {
  if (!is_shared(step, 0)) return step.all_joined();
  if (const std::optional<bool> condition = known_condition(step.in.tracked(0))) {
    return step.follow_body(*condition ? If::kThen : If::kElse, facts_from(step, 1));
  }
  const Facts first = step.follow_body(If::kThen, facts_from(step, 1));
  const Facts second = step.follow_body(If::kElse, facts_from(step, 1));
  Facts facts;
  for (std::size_t i = 0; i < step.out.size(); ++i) {
    const Fact& worse = first[i].obstacle.empty() ? second[i] : first[i];
    const bool is_settled = !worse.obstacle.empty() || are_alike(first[i], second[i]);
    facts.push_back(is_settled ? output_of(step, i, worse) : step.joined(i));
  }
  return facts;
}

/// Forgets what holds only before the first iteration.
void generalize(std::span<Fact> carried) {
  for (Fact& fact : carried) {
    fact.value.reset();
    fact.type.contents.reset();
    if (fact.kind == Kind::Copied) fact.kind = Kind::Rows;
  }
}

/// `results` are the carried values and then the scan outputs. What holds for one iteration holds
/// for all if it leaves the carried values as it found them.
Facts outputs_of_iterations(const Step& step, std::span<const Fact> carried,
                            std::span<const Fact> results, const Extents& stacked_axes) {
  for (std::size_t i = 0; i < carried.size(); ++i) {
    if (!are_alike(carried[i], results[i]) || carried[i].type.shape != results[i].type.shape) {
      return step.all_joined();
    }
  }
  Facts facts;
  for (std::size_t i = 0; i < step.out.size(); ++i) {
    std::optional<std::int64_t> axis;
    if (i >= carried.size()) axis = stacked_axes.empty() ? 0 : stacked_axes.at(i - carried.size());
    facts.push_back(output_of(step, i, results[i], axis));
  }
  return facts;
}

Facts follow_loop(const Step& step, const Loop& loop) {
  if (!is_shared(step, Loop::kTripCount) || !is_shared(step, Loop::kCondition)) {
    return step.all_joined();
  }
  Facts inputs = facts_from(step, Loop::kFirstCarried);
  inputs.insert(inputs.begin(), {Fact{.type = {ElementType::I64, Dims()}},
                                 Fact{.type = {ElementType::Bool, Dims()}}});
  const std::span<Fact> carried =
      std::span(inputs).first(loop.own_inputs).subspan(Loop::kFirstCarried);
  generalize(carried);
  const Facts results = step.follow_body(0, inputs);
  if (results.front().kind != Kind::Shared) return step.all_joined();
  return outputs_of_iterations(step, carried, std::span(results).subspan(1), {});
}

Facts follow_scan(const Step& step, const Scan& scan) {
  Facts inputs = facts_from(step, 0);
  const Types types = scan.body_inputs(step.in);
  const std::int64_t states = scan.own_inputs - scan.num_scan_inputs;
  generalize(std::span(inputs).first(scan.own_inputs));
  for (std::int64_t i = 0; i < scan.num_scan_inputs; ++i) {
    Fact& slice = inputs[states + i];
    if (slice.kind != Kind::Shared) {
      if (!is_per_row(slice)) return step.all_joined();
      const std::int64_t axis = normalize_axis(
          scan.scan_input_axes.empty() ? 0 : scan.scan_input_axes[i], step.in.rank(states + i));
      if (axis == slice.place.axis) return step.all_joined();
      if (axis < slice.place.axis) --slice.place.axis;
    }
    slice.type = types[states + i];
  }
  return outputs_of_iterations(step, std::span(inputs).first(states), step.follow_body(0, inputs),
                               scan.scan_output_axes);
}

}  // namespace

Facts follow_control(const Step& step) {
  const Operator& op = step.node.op();
  if (op.is<If>()) return follow_if(step);
  if (const auto* loop = op.as<Loop>()) return follow_loop(step, *loop);
  if (const auto* scan = op.as<Scan>()) return follow_scan(step, *scan);
  return step.all_joined();
}

}  // namespace ingot::rows
