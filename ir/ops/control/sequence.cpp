#include "ir/ops/control/sequence.h"

#include "ir/convert.h"
#include "ir/ops/control/bodies.h"
#include "ir/ops/control/pieces.h"

namespace ingot {
namespace {

constexpr TypeSet kPositionTypes{ElementType::I32, ElementType::I64};

Type sequence_of(const Type& item) {
  return {.element = item.element, .shape = item.shape, .is_sequence = true};
}

/// What the items of input 0 have in common.
Type item_type(const Operands& in) {
  require(in.type(0).is_sequence, "input 0 must be a sequence, but is {}", in.type(0));
  return in.like(0);
}

void check_position(const Operands& in, std::size_t i) {
  if (!in.has(i)) return;
  in.require_element(i, kPositionTypes);
  require(in.type(i).is_tensor() && !(in.ranked(i) && differ(product(in.dims(i)), 1)),
          "the position must be one number, but is {}", in.type(i));
}

/// Counts a negative position from the end. Only an insertion may name the end itself.
std::int64_t place_in(const Sequence& sequence, std::int64_t position, bool may_be_end = false) {
  const std::int64_t size = std::ssize(sequence.items);
  require(position >= -size && position < size + (may_be_end ? 1 : 0),
          "the position {} is outside a sequence of {}", position, counted(size, "tensor"));
  return position < 0 ? position + size : position;
}

std::vector<Tensor> items_of(const Sequence& sequence) {
  return {sequence.items.begin(), sequence.items.end()};
}

/// The length that all pieces have, if they certainly have one.
Dim common_length(const Operands& in, const Dim& total) {
  if (!in.has(1)) return 1;
  const std::optional<Extents> lengths = in.integers(1);
  if (!lengths || lengths->empty() || !in.ranked(1)) return {};
  const std::int64_t first = lengths->front();
  if (in.rank(1) == 0) {
    require(first > 0, "the length of a piece must be positive, but is {}", first);
    return floor_divide(total, first) * first == total ? first : Dim();
  }
  return std::ranges::count(*lengths, first) == std::ssize(*lengths) ? first : Dim();
}

Extents piece_lengths(Inputs in, std::int64_t total) {
  if (in.has(1) && in[1].rank() == 1) {
    const Extents lengths = to_vector<std::int64_t>(in[1]);
    std::int64_t sum = 0;
    for (const std::int64_t length : lengths) {
      require(length >= 0, "the length of a piece is {}", length);
      sum = checked_add(sum, length);
    }
    require(sum == total, "the lengths {} do not add up to {}", lengths, total);
    return lengths;
  }
  const std::int64_t length = in.has(1) ? to_scalar<std::int64_t>(in[1]) : 1;
  Extents lengths(total / length, length);
  if (total % length != 0) lengths.push_back(total % length);
  return lengths;
}

}  // namespace

Types SequenceEmpty::infer(const Operands& /*in*/) const { return {sequence_of({dtype})}; }

void SequenceEmpty::evaluate(Inputs /*in*/, Outputs out) const { out.set(0, Sequence{dtype, {}}); }

Types SequenceConstruct::infer(const Operands& in) const {
  in.require_same_element();
  Type item = in.like(0);
  for (std::size_t i = 1; i < in.size(); ++i) item = either(item, in.like(i));
  return {sequence_of(item)};
}

void SequenceConstruct::evaluate(Inputs in, Outputs out) const {
  Sequence sequence{in[0].type(), {}};
  for (std::size_t i = 0; i < in.size(); ++i) sequence.items.push_back(in[i]);
  out.set(0, std::move(sequence));
}

Types SequenceLength::infer(const Operands& in) const {
  item_type(in);
  return {{ElementType::I64, Dims{}}};
}

void SequenceLength::evaluate(Inputs in, Outputs out) const {
  out.set(0, Tensor::scalar<std::int64_t>(std::ssize(in.datum(0).sequence().items)));
}

Types SequenceAt::infer(const Operands& in) const {
  check_position(in, 1);
  return {item_type(in)};
}

void SequenceAt::evaluate(Inputs in, Outputs out) const {
  const Sequence& sequence = in.datum(0).sequence();
  out.set(0, sequence.items[place_in(sequence, to_scalar<std::int64_t>(in[1]))]);
}

Types SequenceInsert::infer(const Operands& in) const {
  require(in.type(1).is_tensor(), "input 1 must be a tensor, but is {}", in.type(1));
  in.require_same_element(0, 2);
  check_position(in, 2);
  return {sequence_of(either(item_type(in), in.like(1)))};
}

void SequenceInsert::evaluate(Inputs in, Outputs out) const {
  Sequence sequence = in.datum(0).sequence();
  const std::int64_t place =
      in.has(2) ? place_in(sequence, to_scalar<std::int64_t>(in[2]), /*may_be_end=*/true)
                : std::ssize(sequence.items);
  if (place == std::ssize(sequence.items)) {
    sequence.items.push_back(in[1]);
  } else {
    std::vector<Tensor> items = items_of(sequence);
    items.insert(items.begin() + place, in[1]);
    sequence.items = items;
  }
  out.set(0, std::move(sequence));
}

Types SequenceErase::infer(const Operands& in) const {
  check_position(in, 1);
  return {sequence_of(item_type(in))};
}

void SequenceErase::evaluate(Inputs in, Outputs out) const {
  const Sequence& sequence = in.datum(0).sequence();
  const std::int64_t place = place_in(sequence, in.has(1) ? to_scalar<std::int64_t>(in[1]) : -1);
  std::vector<Tensor> items = items_of(sequence);
  items.erase(items.begin() + place);
  out.set(0, Sequence{sequence.element, items});
}

Types SplitToSequence::infer(const Operands& in) const {
  in.require_element(1, kPositionTypes);
  if (in.has(1) && in.ranked(1)) {
    require(in.rank(1) <= 1, "the lengths must be a scalar or a list, but are {}", in.type(1));
  }
  Type item = in.like(0);
  if (item.shape) {
    const auto split = item.shape->begin() + normalize_axis(axis, in.rank(0));
    *split = common_length(in, *split);
    if (!keepdims && !in.has(1)) item.shape->erase(split);
  }
  return {sequence_of(item)};
}

void SplitToSequence::evaluate(Inputs in, Outputs out) const {
  const std::int64_t along = normalize_axis(axis, in[0].rank());
  Sequence sequence{in[0].type(), {}};
  std::int64_t first = 0;
  for (const std::int64_t length : piece_lengths(in, in[0].shape()[along])) {
    sequence.items.push_back(keepdims || in.has(1) ? piece_of(in[0], along, first, length)
                                                   : slice_of(in[0], along, first));
    first += length;
  }
  out.set(0, std::move(sequence));
}

Types ConcatFromSequence::infer(const Operands& in) const {
  Type type = item_type(in);
  if (new_axis) return {stacked_type(type, Dim(), axis)};
  if (type.shape) (*type.shape)[normalize_axis(axis, in.rank(0))] = Dim();
  return {type};
}

void ConcatFromSequence::evaluate(Inputs in, Outputs out) const {
  const std::vector<Tensor> items = items_of(in.datum(0).sequence());
  out.set(0, new_axis ? stacked(items, axis) : concatenated(items, axis));
}

}  // namespace ingot
