// Exporters write `mask[arange(rows), columns]` with the positions of the rows, although each row
// only finds its own part again.
#include "importer/samples/rows/facts.h"
#include "importer/samples/rows/lanes.h"
#include "ir/convert.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/indices.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/generators.h"

namespace ingot::rows {
namespace {

/// Whether the tuples of each of these rows are those of the first row, moved on to its own `part`
/// of the axis that their first entry indexes.
bool stay_in_their_rows(const Extents& tuples, std::int64_t length, std::int64_t rows,
                        std::int64_t part) {
  const std::int64_t per_row = std::ssize(tuples) / rows;
  for (std::int64_t i = 0; i < std::ssize(tuples); ++i) {
    const std::int64_t first = tuples[i % per_row];
    const bool finds_row = i % length == 0;
    if (finds_row && (first < 0 || first >= part)) return false;
    if (tuples[i] != first + (finds_row ? i / per_row * part : 0)) return false;
  }
  return true;
}

}  // namespace

std::optional<Fact> follow_numbering(const Step& step) {
  if (!step.node.op().is<Range>() || !kIndexTypes.contains(step.out[0].element) ||
      step.inputs[0]->kind != Kind::Shared || step.inputs[2]->kind != Kind::Shared) {
    return std::nullopt;
  }
  return step.placed(0, Kind::Numbered, {});
}

bool keeps_numbering(const Step& step) {
  const Operator& op = step.node.op();
  if (!kIndexTypes.contains(step.out[0].element)) return false;
  if (is_one_of<Add, Sub, Cast, Concat>(op)) return true;
  const auto numbered = std::ranges::count_if(step.inputs, [](const Fact* input) {
    return input != nullptr && input->kind == Kind::Numbered;
  });
  const bool moves_data = op.has(Trait::SelectsElements) && step.inputs[0]->kind == Kind::Numbered;
  return numbered == 1 && (op.is<Mul>() || moves_data);
}

std::optional<Fact> follow_own_lookup(const Step& step) {
  const auto* gather = step.node.op().as<Gather>();
  const auto* by_tuples = step.node.op().as<GatherND>();
  if (gather == nullptr && (by_tuples == nullptr || by_tuples->batch_dims != 0))
    return std::nullopt;
  const Fact& data = *step.inputs[0];
  const Fact& indices = *step.inputs[1];
  const std::int64_t axis = gather != nullptr ? normalize_axis(gather->axis, step.in.rank(0)) : 0;
  // With a fixed number of rows, their positions are constants.
  const bool has_positions =
      step.rows.is_number() ? indices.kind == Kind::Shared : indices.kind == Kind::Numbered;
  if (data.kind != Kind::Rows || data.place.axis != axis || data.place.outer != 1 ||
      !has_positions || indices.place.axis != 0 || indices.place.outer != 1) {
    return std::nullopt;
  }
  const std::optional<Tensor> probed = step.probe(1);
  const std::int64_t rows = step.rows.is_number() ? step.rows.number() : kProbedRows;
  if (!probed || probed->rank() < (gather != nullptr ? 1 : 2) || probed->shape()[0] % rows != 0 ||
      !stay_in_their_rows(to_vector<std::int64_t>(*probed),
                          gather != nullptr ? 1 : probed->shape().back(), rows, data.place.inner)) {
    return std::nullopt;
  }
  return step.placed(0, Kind::Rows, {axis, 1, probed->shape()[0] / rows});
}

}  // namespace ingot::rows
