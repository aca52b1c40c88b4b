// Follows the rows through one node, by its lanes or as a reshape.
#include "importer/samples/rows/facts.h"
#include "importer/samples/rows/lanes.h"
#include "ir/ops/fused/require_equal_sizes.h"
#include "ir/ops/fused/require_size.h"

namespace ingot::rows {
namespace {

/// The rows' way through a node. Its place counts indices of the lane, and has no axis.
struct Passage {
  std::int64_t lane;
  RowPlace place;

  bool operator==(const Passage&) const = default;

  /// Where the rows are in a tensor with these lanes.
  std::optional<RowPlace> place_in(const Lanes& lanes) const {
    const auto found = std::ranges::find(lanes, lane, &Lane::id);
    if (found == lanes.end()) return std::nullopt;
    return RowPlace{found - lanes.begin(), place.outer, place.inner * found->width};
  }
};

std::optional<Passage> passage_of(const Fact& fact, const Lanes& lanes) {
  if (!fact.has_parts() || fact.place.axis >= std::ssize(lanes)) return std::nullopt;
  const Lane& lane = lanes[fact.place.axis];
  if (lane.id == Lane::kNone || fact.place.inner % lane.width != 0) return std::nullopt;
  return Passage{lane.id, {0, fact.place.outer, fact.place.inner / lane.width}};
}

/// Whether a shared input gives every row the same: it is broadcast, or it is a constant that an
/// exporter repeated for a fixed number of rows.
bool serves_rows_alike(const Step& step, std::size_t slot, const RowPlace& place) {
  const Dim& size = step.in.dims(slot).at(place.axis);
  if (size == 1) return true;
  const auto tensor =
      size == step.rows * place.outer * place.inner ? step.probe(slot) : std::nullopt;
  if (!tensor) return false;
  const std::int64_t count = step.rows.number();
  const Extents& shape = tensor->shape();
  const Tensor runs = tensor->reshaped({place.runs(shape) * count, place.run_length(shape)});
  for (std::int64_t run = 0; run < runs.shape()[0]; ++run) {
    if (run % count != 0 && runs.rows(run, 1) != runs.rows(run - 1, 1)) return false;
  }
  return true;
}

/// The inputs that are not shared, and whose elements matter.
std::vector<std::size_t> varying_slots(const Step& step, const NodeLanes& lanes) {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < step.inputs.size(); ++slot) {
    if (step.in.has(slot) && slot != lanes.sizing_input &&
        step.inputs[slot]->kind != Kind::Shared) {
      slots.push_back(slot);
    }
  }
  return slots;
}

/// The one passage on which all inputs agree.
std::optional<Passage> common_passage(const Step& step, const NodeLanes& lanes) {
  std::optional<Passage> common;
  for (const std::size_t slot : varying_slots(step, lanes)) {
    if (!lanes.inputs.contains(slot)) return std::nullopt;
    const std::optional<Passage> own = passage_of(*step.inputs[slot], lanes.inputs.at(slot));
    if (!own || (common && own != common)) return std::nullopt;
    common = own;
  }
  for (const auto& [slot, own] : lanes.inputs) {
    if (!common || !step.in.has(slot) || step.inputs[slot]->kind != Kind::Shared) continue;
    const std::optional<RowPlace> place = common->place_in(own);
    if (place && !serves_rows_alike(step, slot, *place)) return std::nullopt;
  }
  return common;
}

Kind kind_of_outputs(const Step& step, const NodeLanes& lanes) {
  std::set<Kind> kinds;
  for (const std::size_t slot : varying_slots(step, lanes)) kinds.insert(step.inputs[slot]->kind);
  if (!kinds.contains(Kind::Numbered))
    return kinds.contains(Kind::Rows) ? Kind::Rows : Kind::Copied;
  return !kinds.contains(Kind::Rows) && keeps_numbering(step) ? Kind::Numbered : Kind::Joined;
}

/// The output of a node whose data is shared, but whose size may follow from the number of rows.
Fact follow_sizes(const Step& step, const NodeLanes& lanes) {
  const Type& type = step.out[0];
  if (type.extents()) return {.type = type};
  const auto size = std::ranges::find(*type.shape, false, &Dim::is_number);
  const Dim inner = floor_divide(*size, step.rows);
  if (!lanes.repeats || !inner.is_number()) return step.joined(0);
  return step.placed(0, Kind::Copied, {size - type.shape->begin(), 1, inner.number()});
}

Facts follow_lanes(const Step& step, const NodeLanes& lanes) {
  if (varying_slots(step, lanes).empty()) return {follow_sizes(step, lanes)};
  const std::optional<Passage> passage = common_passage(step, lanes);
  const Kind kind = kind_of_outputs(step, lanes);
  if (!passage || kind == Kind::Joined) return step.all_joined();
  Facts facts;
  for (std::size_t i = 0; i < step.out.size(); ++i) {
    const auto place =
        i < lanes.outputs.size() ? passage->place_in(lanes.outputs[i]) : std::nullopt;
    facts.push_back(place ? step.placed(i, kind, *place) : step.joined(i));
  }
  return facts;
}

/// The rows stay apart if one axis of the new shape holds them, with the same elements around it.
Fact follow_reshape(const Step& step) {
  const Fact& data = *step.inputs[0];
  if (data.kind == Kind::Shared && step.out[0].extents()) return {.type = step.out[0]};
  if (!data.has_parts()) return step.joined(0);
  const auto count = [](const Dims& dims, std::int64_t first, std::int64_t last) {
    return product(std::span(dims).subspan(first, last - first));
  };
  const Dims& from = step.in.dims(0);
  const Dims& to = *step.out[0].shape;
  const Dim before = count(from, 0, data.place.axis) * data.place.outer;
  const Dim after = count(from, data.place.axis + 1, std::ssize(from)) * data.place.inner;
  const auto divides = [](const Dim& part, const Dim& whole) {
    return part.is_number() && part != 0 && whole != 0 && whole.number() % part.number() == 0;
  };
  for (std::int64_t axis = 0; axis < std::ssize(to); ++axis) {
    const Dim ahead = count(to, 0, axis);
    const Dim behind = count(to, axis + 1, std::ssize(to));
    if (!divides(ahead, before) || !divides(behind, after)) continue;
    return step.placed(0, data.kind,
                       {axis, before.number() / ahead.number(), after.number() / behind.number()});
  }
  return step.joined(0);
}

bool has_ranked_tensors(const Step& step) {
  const auto is_ranked = [](const Type& type) { return type.is_tensor() && type.shape; };
  return std::ranges::all_of(step.out, is_ranked) &&
         std::ranges::all_of(step.inputs, [&](const Fact* input) {
           return input == nullptr || is_ranked(input->type);
         });
}

}  // namespace

Facts follow_operator(const Step& step) {
  if (!has_ranked_tensors(step)) return step.all_joined();
  const Operator& op = step.node.op();
  if (op.has(Trait::Reshapes) || is_one_of<RequireSize, RequireEqualSizes>(op))
    return {follow_reshape(step)};
  for (const auto rule : {follow_numbering, follow_own_lookup}) {
    if (std::optional<Fact> fact = rule(step)) return {std::move(*fact)};
  }
  const std::optional<NodeLanes> lanes = lanes_of(op, step.in, step.out);
  return lanes ? follow_lanes(step, *lanes) : step.all_joined();
}

}  // namespace ingot::rows
