#include "ir/ops/fused/attention.h"

#include <cmath>
#include <numeric>

#include "base/stop.h"
#include "ir/assumption.h"
#include "ir/convert.h"
#include "ir/int16.h"
#include "ir/ops/one_way_broadcast.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

using enum HeadView::Axis;
using Attention = FusedAttention;

/// The original nodes would broadcast the scores, which only a run's sizes can reveal.
void require_no_growth(std::span<const Dim> operand, std::span<const Dim> scores) {
  for (std::size_t i = 1; i <= std::min(operand.size(), scores.size()); ++i) {
    const Dim& size = operand[operand.size() - i];
    if (scores[scores.size() - i] != 1 || !differ(size, 1)) continue;
    raise_broken_assumption(
        formatted("the keys, values or a mask have a size of {} where the queries have 1", size),
        "fuse-attention");
  }
}

void require_serves_queries(const Dims& shared, const Dims& query, std::string_view what) {
  require_no_growth(std::span(shared).first(kSequence), std::span(query).first(kSequence));
  require(shared[kBatch] == 1 || !differ(shared[kBatch], query[kBatch]),
          "the {} have a batch of {}, but the queries of {}", what, shared[kBatch], query[kBatch]);
  const Dim& heads = shared[kHeads];
  if (!heads.is_number() || !query[kHeads].is_number() || query[kHeads] == 0) return;
  require(heads != 0 && query[kHeads].number() % heads.number() == 0,
          "{} heads of {} cannot serve {} heads of queries", heads, what, query[kHeads]);
}

/// The queries, keys or values as [batch, heads, sequence, size], with their past.
Tensor gather_heads(const Attention& op, Inputs in, std::size_t slot) {
  const StridedView view = op.views[slot].strided(in[slot].shape());
  Tensor fresh = Tensor::uninitialized(ElementType::F32, view.extents);
  if (fresh.size() > 0) view.copy(in[slot], fresh);
  if (slot == Attention::kQuery || !in.has(Attention::past_of(slot))) return fresh;

  const Tensor& past = in[Attention::past_of(slot)];
  Extents shape = view.extents;
  shape[kSequence] += past.shape()[kSequence];
  Tensor all = Tensor::uninitialized(ElementType::F32, shape);
  const std::span<float> target = all.mutable_values<float>();
  auto next = target.begin();
  for (std::int64_t head = 0; next != target.end(); ++head) {
    for (const Tensor& part : {past, fresh}) {
      const std::int64_t count = part.shape()[kSequence] * shape[kSize];
      next = std::copy_n(part.values<float>().begin() + (head * count), count, next);
    }
  }
  return all;
}

/// One row of the head that serves the query at [batch, head].
const float* row_for(const Tensor& heads, const Extents& query, std::int64_t query_heads,
                     std::int64_t row) {
  const Extents& shape = heads.shape();
  const std::int64_t head = (query[kBatch] % shape[kBatch] * shape[kHeads]) +
                            (query[kHeads] / (query_heads / shape[kHeads]));
  return heads.values<float>().data() + (((head * shape[kSequence]) + row) * shape[kSize]);
}

float apply_step(const ScoreStep& step, float score, float operand) {
  switch (step.kind) {
    case ScoreStep::Kind::Add:
      return score + operand;
    case ScoreStep::Kind::Subtract:
      return score - operand;
    case ScoreStep::Kind::Multiply:
      return score * operand;
    case ScoreStep::Kind::Divide:
      return score / operand;
    case ScoreStep::Kind::Keep:
      return operand != 0 ? score : step.fill;
    case ScoreStep::Kind::Hide:
      return operand != 0 ? step.fill : score;
    case ScoreStep::Kind::Tanh:
      break;
  }
  return std::tanh(score);
}

void softmax(std::vector<double>& row) {
  double largest = -INFINITY;
  for (const double score : row) largest = std::max(largest, score);
  for (double& score : row) score = std::exp(score - largest);
  const double sum = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& power : row) power /= sum;
}

/// Heads [batch, heads, channels, depth] as int16 weights stand for them. One that is not finite
/// stays.
Tensor as_int16_weights(const Tensor& heads) {
  const Extents& shape = heads.shape();
  const Tensor all = heads.clone().reshaped({shape[0] * shape[1] * shape[2], shape[3]});
  for (std::int64_t first = 0; all.size() > 0 && first < all.shape()[0]; first += shape[2]) {
    Tensor head = all.rows(first, shape[2]);
    if (!std::ranges::all_of(head.values<float>(), [](float x) { return std::isfinite(x); }))
      continue;
    const Int16Weights rounded = to_int16_weights(head);
    head.copy_from(real_weights(rounded.codes, &rounded.scales));
  }
  return all.reshaped(shape);
}

std::vector<double> weighted_sum(const std::vector<double>& weights, const Tensor& values,
                                 const Extents& query, std::int64_t query_heads) {
  std::vector<double> sums(values.shape()[kSize]);
  for (std::int64_t key = 0; key < std::ssize(weights); ++key) {
    const float* value = row_for(values, query, query_heads, key);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weights[key] * value[i];
  }
  return sums;
}

bool keeps_enough(const std::vector<double>& rounded, const std::vector<double>& exact) {
  double margin = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    margin +=
        (exact[i] * exact[i]) - (Attention::kLeastInt16Ratio * std::pow(rounded[i] - exact[i], 2));
  }
  return margin >= 0;
}

/// Computes the attention weights of one query at a time.
class Weigher {
 public:
  Weigher(const Attention& op, Inputs in, Tensor keys)
      : op_(op), queries_(gather_heads(op, in, Attention::kQuery)), keys_(std::move(keys)) {
    Extents scores = queries_.shape();
    scores.back() = keys_.shape()[kSequence];
    std::size_t slot = Attention::kFirstOperand;
    for (const ScoreStep& step : op.steps) {
      const Tensor operand = step.has_operand() ? in[slot++] : Tensor::scalar(0.0F);
      operands_.push_back(convert(operand, ElementType::F32));
      strides_.push_back(broadcast_strides(operand.shape(), scores));
    }
    if (op.hides_rows) hidden_rows_ = in[slot];
    hidden_row_strides_ = broadcast_strides(hidden_rows_.shape(), scores);
  }

  /// `query` is [batch, head, position].
  std::vector<double> weights(const Extents& query) const {
    const Extents& shape = queries_.shape();
    const float* stored = row_for(queries_, query, shape[kHeads], query[kSequence]);
    std::vector<double> own(stored, stored + shape[kSize]);
    if (op_.int16) round_row_to_int16(own);
    std::vector<double> row(keys_.shape()[kSequence]);
    if (hidden_rows_.values<bool>()[offset_of(query, hidden_row_strides_)]) return row;
    const std::int64_t last_seen = query[kSequence] + std::ssize(row) - shape[kSequence];
    for (std::int64_t key = 0; key < std::ssize(row); ++key) {
      const float* other = row_for(keys_, query, shape[kHeads], key);
      double sum = 0;
      for (std::int64_t i = 0; i < shape[kSize]; ++i) sum += own[i] * other[i];
      auto score = static_cast<float>(sum * op_.scale);
      for (std::size_t i = 0; i < op_.steps.size(); ++i) {
        const std::int64_t at = offset_of(query, strides_[i]) + (key * strides_[i].back());
        score = apply_step(op_.steps[i], score, operands_[i].values<float>()[at]);
      }
      row[key] = op_.causal && key > last_seen ? score - INFINITY : score;
    }
    softmax(row);
    if (op_.zero_nan_weights) {
      std::ranges::replace_if(row, [](double weight) { return std::isnan(weight); }, 0.0);
    }
    return row;
  }

 private:
  const Attention& op_;
  Tensor queries_;
  Tensor keys_;
  std::vector<Tensor> operands_;
  std::vector<Extents> strides_;
  Tensor hidden_rows_ = Tensor::scalar(false);
  Extents hidden_row_strides_;
};

}  // namespace

void FusedAttention::visit_steps(const std::vector<ScoreStep>& steps, AttributeWriter& visit) {
  if (steps.empty()) return;
  std::vector<std::string> names;
  std::vector<float> fills;
  for (const ScoreStep& step : steps) {
    names.push_back(name_of(step.kind));
    fills.push_back(step.fill);
  }
  visit("score_steps", names);
  visit("score_fills", fills);
}

void FusedAttention::visit_steps(std::vector<ScoreStep>& steps, AttributeReader& visit) {
  std::vector<std::string> names;
  std::vector<float> fills;
  visit("score_steps", names);
  visit("score_fills", fills);
  require(fills.size() == names.size(), "{} score steps have {} fills", names.size(), fills.size());
  const auto known = names_of(ScoreStep::Kind{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t index = std::ranges::find(known, names[i]) - known.begin();
    if (index == known.size()) unsupported("the score step {} is not known", quote(names[i]));
    steps.push_back({static_cast<ScoreStep::Kind>(index), fills[i]});
  }
}

Dims FusedAttention::head_dims(const Operands& in, std::size_t slot) const {
  in.require_element(slot, {ElementType::F32});
  Dims dims = views[slot].dims(in.dims(slot));
  if (slot == kQuery || !in.has(past_of(slot))) return dims;
  in.require_element(past_of(slot), {ElementType::F32});
  const Dims past = HeadView{}.dims(in.dims(past_of(slot)));
  for (const std::size_t axis : {kBatch, kHeads, kSize}) {
    dims[axis] = unify(dims[axis], past[axis], "the sizes of the cache and of what is appended");
  }
  dims[kSequence] = past[kSequence] + dims[kSequence];
  return dims;
}

Dims FusedAttention::result_dims(const Operands& in) const {
  Dims dims = head_dims(in, kQuery);
  dims[kSize] = head_dims(in, kValue)[kSize];
  return dims;
}

Types FusedAttention::infer(const Operands& in) const {
  const Dims query = head_dims(in, kQuery);
  const Dims key = head_dims(in, kKey);
  const Dims value = head_dims(in, kValue);
  require_serves_queries(key, query, "keys");
  require_serves_queries(value, query, "values");
  unify(query[kSize], key[kSize], "the head sizes of queries and keys");
  Dims scores = query;
  for (std::size_t slot = kFirstOperand; slot < in.size(); ++slot) {
    const Dims& operand = in.dims(slot);
    require_no_growth(std::span(operand).last(operand.empty() ? 0 : 1), {&key[kSequence], 1});
  }
  scores.back() = unify(key[kSequence], value[kSequence], "the numbers of keys and values");

  std::size_t slot = kFirstOperand;
  for (const ScoreStep& step : steps) {
    if (!step.has_operand()) continue;
    in.require_element(slot, {step.is_boolean() ? ElementType::Bool : ElementType::F32});
    require_no_growth(in.dims(slot), scores);
    require_broadcasts_to(in.dims(slot++), scores, "a mask of the scores");
  }
  if (hides_rows) {
    in.require_element(slot, {ElementType::Bool});
    const Dims& rows = in.dims(slot++);
    require(rows.empty() || !differ(rows.back(), 1), "its hidden rows {} vary with the key", rows);
    require_no_growth(rows, scores);
    require_broadcasts_to(rows, scores, "the hidden rows");
  }
  require(in.size() <= slot, "has {} inputs, but reads only {}", in.size(), slot);
  const bool has_past = in.has(kPastKey) || in.has(kPastValue);
  require(in.output_count() == 3 || (in.output_count() == 1 && !has_past),
          "has three outputs, or one if it has no past, but not {}", in.output_count());

  require(!output || output->is_valid(), "its output has no valid u8 quantization");
  Types types{
      {output ? ElementType::U8 : ElementType::F32, stored_dims(output_layout, result_dims(in))},
      {ElementType::F32, key},
      {ElementType::F32, value}};
  types.resize(in.output_count());
  return types;
}

void FusedAttention::evaluate(Inputs in, Outputs out) const {
  const Tensor keys = gather_heads(*this, in, kKey);
  const Tensor values = gather_heads(*this, in, kValue);
  out.set(kKey, keys);
  out.set(kValue, values);
  if (out[0].size() == 0) return;

  Extents shape = views[kQuery].strided(in[kQuery].shape()).extents;
  shape[kSize] = values.shape()[kSize];
  const Extents strides = dense_heads(output_layout, shape).strides;
  const Weigher weigher(*this, in, int16 ? as_int16_weights(keys) : keys);
  const Permutation swap{0, 1, 3, 2};
  const Tensor rounded_values =
      int16 ? transposed(as_int16_weights(transposed(values, swap)), swap) : Tensor();
  Tensor result = Tensor::uninitialized(ElementType::F32, out[0].shape());
  for_each_index(std::span(shape).first(kSize), [&](const Extents& query) {
    StopScope::check();
    std::vector<double> weights = weigher.weights(query);
    std::vector<double> sums = weighted_sum(weights, values, query, shape[kHeads]);
    if (int16) {
      round_row_to_int16(weights);
      const std::vector<double> rounded =
          weighted_sum(weights, rounded_values, query, shape[kHeads]);
      if (keeps_enough(rounded, sums)) sums = rounded;
    }
    std::ranges::copy(sums, result.mutable_values<float>().begin() + offset_of(query, strides));
  });
  Epilogue{.output = output}.evaluate(result, in, in.size(), out[0]);
}

Dim FusedAttention::multiply_adds(const Operands& in) const {
  for (std::size_t slot = 0; slot < kFirstOperand; ++slot) {
    if (in.has(slot) && !in.ranked(slot)) return {};
  }
  Dims dims = head_dims(in, kQuery);
  const Dims value = head_dims(in, kValue);
  dims[kSize] = dims[kSize] + value[kSize];
  return product(dims) * value[kSequence];
}

}  // namespace ingot
