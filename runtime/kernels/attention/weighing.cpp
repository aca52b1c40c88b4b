#include "runtime/kernels/attention/weighing.h"

#include <cmath>
#include <utility>

#include "ir/masks.h"

namespace ingot::attention {
namespace {

using enum HeadView::Axis;
constexpr std::size_t kKeys = kSize;

/// One past the last key that can have a weight, if that is beyond `known`. In a row that is masked
/// throughout, all have one.
std::int64_t end_of_shown(std::span<const float> mask, std::int64_t known) {
  // Far enough above a mask that no difference of scores makes up for it.
  const auto is_plain = [](float bias) { return std::abs(bias) < std::sqrt(kMaskMagnitude); };
  if (std::ranges::none_of(mask, is_plain)) return std::ssize(mask);
  std::int64_t end = std::ssize(mask);
  while (end > known && mask[end - 1] <= -kMaskMagnitude) --end;
  return end;
}

}  // namespace

Weighing::Weighing(const FusedAttention& op, const Operands& in, Extents scores)
    : op_(op), scores_(std::move(scores)) {
  for (std::size_t slot = FusedAttention::kFirstOperand; slot < in.size(); ++slot)
    operand_strides_.push_back(broadcast_strides(*in.type(slot).extents(), scores_));
}

void Weighing::join_heads(std::int64_t group) {
  for (Extents& strides : operand_strides_)
    strides[kSequence] = std::exchange(strides[kHeads], strides[kHeads] * group);
  op_.causal = false;
}

/// Whether the only step adds a mask that all heads share.
bool Weighing::ends_with_mask() const {
  constexpr std::int64_t kLeastQueries = 64;
  return scores_[kSequence] >= kLeastQueries && !op_.causal && op_.steps.size() == 1 &&
         op_.steps[0].kind == ScoreStep::Kind::Add && operand_strides_[0][kHeads] == 0 &&
         operand_strides_[0][kKeys] == 1;
}

bool Weighing::may_skip_keys() const {
  return (op_.causal && scores_[kSequence] > 1) || !mask_ends_.empty();
}

void Weighing::read_mask(Inputs in, std::int64_t block_rows) {
  mask_ends_.clear();
  if (!ends_with_mask()) return;
  const Extents& strides = operand_strides_[0];
  const std::span mask = in[FusedAttention::kFirstOperand].bits<float>();
  for (std::int64_t item = 0; item < scores_[kBatch]; ++item) {
    for (std::int64_t query = 0; query < scores_[kSequence]; ++query) {
      if (query > 0 && strides[kSequence] == 0) {
        mask_ends_.push_back(mask_ends_.back());
        continue;
      }
      const std::int64_t at = (item * strides[kBatch]) + (query * strides[kSequence]);
      mask_ends_.push_back(end_of_shown(mask.subspan(at, scores_[kKeys]),
                                        query % block_rows > 0 ? mask_ends_.back() : 0));
    }
  }
  if (std::ranges::min(mask_ends_) == scores_[kKeys]) mask_ends_.clear();
}

std::int64_t Weighing::keys_seen_by(std::int64_t query) const {
  const std::int64_t keys = scores_[kKeys];
  return op_.causal ? std::max<std::int64_t>(query + 1 + keys - scores_[kSequence], 0) : keys;
}

std::int64_t Weighing::keys_read_by(const QueryBlock& block, std::int64_t rows) const {
  if (!block.skips_keys) return scores_[kKeys];
  const std::int64_t last = block.first + rows - 1;
  return op_.causal ? std::max<std::int64_t>(keys_seen_by(last), 1)
                    : mask_ends_[(block.head.batch * scores_[kSequence]) + last];
}

bool Weighing::is_hidden(Inputs in, const QueryBlock& block, std::int64_t row) const {
  if (!op_.hides_rows) return false;
  const std::array query{block.head.batch, block.head.index, block.first + row};
  return in[in.size() - 1].bits<bool>()[offset_of(query, operand_strides_.back())];
}

void Weighing::weigh(Inputs in, const QueryBlock& block, Strided<float> scores, Extent size,
                     float* totals) const {
  const auto [head, first, skips_keys] = block;
  Strided<const float> last_mask{};
  std::size_t operand = 0;
  for (const ScoreStep& step : op_.steps) {
    Strided<const std::byte> values{};
    bool is_uniform = false;
    if (step.has_operand()) {
      const Extents& strides = operand_strides_[operand];
      const std::int64_t at = offset_of(std::array{head.batch, head.index, first}, strides);
      const Tensor& tensor = in[FusedAttention::kFirstOperand + operand++];
      is_uniform = strides.back() == 0;
      if (&step == &op_.steps.back() && step.kind == ScoreStep::Kind::Add && !is_uniform) {
        last_mask = {&tensor.bits<float>()[at], strides[kSequence]};
        break;
      }
      const std::int64_t width = step.is_boolean() ? sizeof(bool) : sizeof(float);
      values = {tensor.data() + (at * width), strides[kSequence] * width};
    }
    for (std::int64_t row = 0; row < size.rows; ++row)
      loops_.apply_step(step, {values[row], is_uniform}, scores[row], size.columns);
  }
  for (std::int64_t row = 0; op_.causal && row < size.rows; ++row) {
    const std::span hidden(scores[row] + keys_seen_by(first + row), scores[row] + size.columns);
    if (skips_keys) {
      std::ranges::fill(hidden, -INFINITY);
    } else {
      for (float& score : hidden) score -= INFINITY;
    }
  }
  loops_.exponentiate(scores, last_mask, size, totals);
  for (std::int64_t row = 0; row < size.rows; ++row) {
    if (!(op_.zero_nan_weights && std::isnan(totals[row])) && !is_hidden(in, block, row)) continue;
    std::fill_n(scores[row], size.columns, 0.0F);
    totals[row] = 1;
  }
}

}  // namespace ingot::attention
