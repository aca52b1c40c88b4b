// Attention for one block of a head's queries at a time, so that its scores stay in the cache.
#include "runtime/kernels/attention/attention.h"

#include <cmath>
#include <utility>

#include "runtime/cpu/threads.h"
#include "runtime/kernels/attention/head_products.h"
#include "runtime/kernels/attention/loops.h"

namespace ingot {
namespace {

using enum HeadView::Axis;
using attention::Extent;
using Attention = FusedAttention;

constexpr std::int64_t kBlockRows = 48;

constexpr std::int64_t kLineFloats = kTensorAlignment / sizeof(float);

/// A head of the queries.
struct Head {
  std::int64_t batch;
  std::int64_t index;
};

/// Some queries of one head.
struct QueryBlock {
  Head head;
  std::int64_t first;
  /// Keys that the causal mask hides from all of them are not read.
  bool skips_keys;
};

class AttentionKernel final : public Kernel {
 public:
  explicit AttentionKernel(const KernelRequest& request)
      : op_(*request.op.as<Attention>()), loops_(attention::find_loops()) {
    for (std::size_t slot = 0; slot < stored_.size(); ++slot) {
      stored_[slot] = read_[slot] = op_.views[slot].strided(request.input_shape(slot));
      if (slot != Attention::kQuery && request.out.size() > 1) {
        read_[slot] = dense_heads(HeadLayout::Split, request.output_shape(slot));
      }
    }
    result_ = dense_heads(op_.output_layout, *to_extents(op_.result_dims(request.in)));
    queries_ = result_.extents[kSequence];
    keys_ = read_[Attention::kKey].extents[kSequence];
    key_size_ = read_[Attention::kKey].extents[kSize];
    value_size_ = result_.extents[kSize];
    const Extents scores{result_.extents[kBatch], result_.extents[kHeads], queries_, keys_};
    for (std::size_t slot = Attention::kFirstOperand; slot < request.in.size(); ++slot) {
      operand_strides_.push_back(broadcast_strides(request.input_shape(slot), scores));
    }
    sizes_ = {std::min(queries_, kBlockRows), keys_, key_size_, value_size_, op_.scale, op_.int16};
    join_group_of_heads();
    plan_scratch();
  }

  std::string name() const override {
    return op_.int16 ? "vector:attention_int16" : "vector:attention";
  }
  std::size_t scratch_bytes() const override {
    return thread_count() * thread_floats_ * sizeof(float);
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    compute(in, out, scratch, false);
  }

  bool run_on_caches(Inputs in, Outputs out, std::byte* scratch) override {
    compute(in, out, scratch, true);
    return true;
  }

 private:
  /// Where the queries, and all keys and values, are in this run.
  using Sources = std::array<const float*, 3>;

  /// With one query, the heads that share their keys become the rows of one head, so that each key
  /// and value is read once.
  void join_group_of_heads() {
    const std::int64_t shared = read_[Attention::kKey].extents[kHeads];
    const std::int64_t group = result_.extents[kHeads] / shared;
    if (queries_ != 1 || group == 1 || shared != read_[Attention::kValue].extents[kHeads]) return;
    const auto join = [&](Extents& strides) {
      strides[kSequence] = std::exchange(strides[kHeads], strides[kHeads] * group);
    };
    for (StridedView* view : {&read_[Attention::kQuery], &result_}) {
      join(view->strides);
      view->extents[kHeads] = shared;
      view->extents[kSequence] = group;
    }
    std::ranges::for_each(operand_strides_, join);
    queries_ = group;
    op_.causal = false;
  }

  void compute(Inputs in, Outputs out, std::byte* scratch, bool has_past_in_place) {
    Sources sources{};
    for (std::size_t slot = 0; slot < sources.size(); ++slot) {
      const bool is_cached = slot != Attention::kQuery && out.has(slot);
      if (is_cached) {
        read_[slot].strides = dense_heads(HeadLayout::Split, out[slot].shape()).strides;
        append_to_cache(in, slot, out[slot], has_past_in_place);
      }
      sources[slot] = (is_cached ? out[slot] : in[slot]).bits<float>().data();
    }
    const std::int64_t heads = result_.extents[kHeads];
    const std::int64_t blocks = ceil_divide(queries_, kBlockRows);
    const std::int64_t cost = std::min(queries_, kBlockRows) * keys_ * key_size_;
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      float* memory = reinterpret_cast<float*>(scratch) + (thread_index() * thread_floats_);
      attention::HeadProducts products(sizes_, reinterpret_cast<std::byte*>(memory + products_at_));
      bool skips_keys = false;
      for (std::int64_t item = begin; item < end; ++item) {
        const Head head{item / blocks / heads, item / blocks % heads};
        if (item == begin || item % blocks == 0) {
          products.read(rows_of(sources, Attention::kKey, head),
                        rows_of(sources, Attention::kValue, head));
          skips_keys = op_.causal && queries_ > 1 && is_finite(sources, Attention::kKey, head) &&
                       is_finite(sources, Attention::kValue, head);
        }
        attend(in, sources, {head, item % blocks * kBlockRows, skips_keys}, products, memory,
               out[0]);
      }
    };
    parallel_for(result_.extents[kBatch] * heads * blocks, cost, work);
  }

  /// A thread has the scores of one block, then its sums, then a head's packed keys and values.
  void plan_scratch() {
    // An odd number of lines, so that the rows do not compete for one set of the cache.
    score_stride_ = round_up(keys_, 2 * kLineFloats) + kLineFloats;
    sum_stride_ = round_up(value_size_, kLineFloats);
    const auto reserve = [&](std::int64_t rows, std::int64_t columns) {
      return std::exchange(thread_floats_, thread_floats_ + round_up(rows * columns, kLineFloats));
    };
    reserve(std::min(queries_, kBlockRows), score_stride_);
    sums_at_ = reserve(std::min(queries_, kBlockRows), sum_stride_);
    products_at_ = reserve(1, attention::HeadProducts::bytes_for(sizes_) / gemm::kWordBytes);
  }

  /// The rows of the head that serves a head of the queries.
  template <class T>
  Strided<T> rows_of(T* data, const StridedView& view, Head head) const {
    const std::int64_t group = result_.extents[kHeads] / view.extents[kHeads];
    return {data + view.offset + (head.batch % view.extents[kBatch] * view.strides[kBatch]) +
                (head.index / group * view.strides[kHeads]),
            view.strides[kSequence]};
  }
  Strided<const float> rows_of(const Sources& sources, std::size_t slot, Head head) const {
    return rows_of(sources[slot], read_[slot], head);
  }

  void append_to_cache(Inputs in, std::size_t slot, Tensor& cache, bool has_past) const {
    const StridedView& fresh = stored_[slot];
    const std::int64_t heads = fresh.extents[kHeads];
    const std::int64_t size = fresh.extents[kSize];
    const std::int64_t past = (keys_ - fresh.extents[kSequence]) * size;
    const auto copy = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t head = begin; head < end; ++head) {
        float* target =
            cache.mutable_bits<float>().data() + (head * cache.shape()[kSequence] * size);
        if (past > 0 && !has_past)
          std::copy_n(&in[Attention::past_of(slot)].bits<float>()[head * past], past, target);
        target += past;
        for (std::int64_t row = 0; row < fresh.extents[kSequence]; ++row) {
          const std::array index{head / heads, head % heads, row};
          const std::int64_t at = fresh.offset + offset_of(index, fresh.strides);
          target = std::copy_n(&in[slot].bits<float>()[at], size, target);
        }
      }
    };
    parallel_for(fresh.extents[kBatch] * heads, (keys_ * size) - (has_past ? past : 0), copy);
  }

  std::int64_t keys_seen_by(std::int64_t query) const {
    return op_.causal ? std::max<std::int64_t>(query + 1 + keys_ - queries_, 0) : keys_;
  }

  /// A NaN or infinity gets through a mask, so only finite keys and values can be skipped.
  bool is_finite(const Sources& sources, std::size_t slot, Head head) const {
    return loops_.are_finite(rows_of(sources, slot, head), {keys_, read_[slot].extents[kSize]});
  }

  std::int64_t keys_read_by(const QueryBlock& block, std::int64_t row) const {
    return block.skips_keys ? keys_seen_by(block.first + row) : keys_;
  }

  bool has_no_weights(Inputs in, const QueryBlock& block, std::int64_t row, float total) const {
    if (op_.zero_nan_weights && std::isnan(total)) return true;
    return is_hidden(in, block, row);
  }

  bool is_hidden(Inputs in, const QueryBlock& block, std::int64_t row) const {
    if (!op_.hides_rows) return false;
    const std::array query{block.head.batch, block.head.index, block.first + row};
    return in[in.size() - 1].bits<bool>()[offset_of(query, operand_strides_.back())];
  }

  /// A block's rows without the hidden ones at its end, whose results are zero if the values are
  /// finite.
  std::int64_t shown_rows(Inputs in, const Sources& sources, const QueryBlock& block,
                          std::int64_t rows) const {
    std::int64_t shown = rows;
    while (shown > 0 && is_hidden(in, block, shown - 1)) --shown;
    return shown == rows || is_finite(sources, Attention::kValue, block.head) ? shown : rows;
  }

  /// Turns a block of scores into weights that are not yet normalized, and gives each row's total.
  void weigh(Inputs in, const QueryBlock& block, Strided<float> scores, Extent size,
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
        const Tensor& tensor = in[Attention::kFirstOperand + operand++];
        is_uniform = strides.back() == 0;
        if (&step == &op_.steps.back() && step.kind == ScoreStep::Kind::Add && !is_uniform) {
          last_mask = {&tensor.bits<float>()[at], strides[kSequence]};
          break;
        }
        const std::int64_t width = step.is_boolean() ? sizeof(bool) : sizeof(float);
        values = {tensor.data() + (at * width), strides[kSequence] * width};
      }
      for (std::int64_t row = 0; row < size.rows; ++row) {
        loops_.apply_step(step, {values[row], is_uniform}, scores[row], keys_read_by(block, row));
      }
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
      if (!has_no_weights(in, block, row, totals[row])) continue;
      std::fill_n(scores[row], size.columns, 0.0F);
      totals[row] = 1;
    }
  }

  void attend(Inputs in, const Sources& sources, const QueryBlock& block,
              attention::HeadProducts& products, float* memory, Tensor& result) const {
    const Head head = block.head;
    const std::int64_t first = block.first;
    const std::int64_t rows = std::min(kBlockRows, queries_ - first);
    const std::int64_t shown = shown_rows(in, sources, block, rows);
    const Strided<float> sums{memory + sums_at_, sum_stride_};
    std::array<float, kBlockRows> totals{};
    std::fill(sums[shown], sums[rows], 0.0F);
    std::fill(totals.begin() + shown, totals.end(), 1.0F);
    if (shown > 0) {
      const Extent size{shown, std::max<std::int64_t>(keys_read_by(block, shown - 1), 1)};
      const Strided<float> scores{memory, score_stride_};
      Strided queries = rows_of(sources, Attention::kQuery, head);
      queries.data = queries[first];
      products.score(queries, size, scores);
      weigh(in, block, scores, size, totals.data());
      products.mix({scores.data, scores.stride}, size, totals.data(), sums);
    }
    const auto block_of = [&](auto* data) {
      const Strided all = rows_of(data, result_, head);
      return Strided{all[first], all.stride};
    };
    if (op_.output) {
      loops_.write_codes({sums.data, sums.stride}, totals.data(), {rows, value_size_}, *op_.output,
                         block_of(result.mutable_bits<std::uint8_t>().data()));
    } else {
      loops_.write_reals({sums.data, sums.stride}, totals.data(), {rows, value_size_},
                         block_of(result.mutable_bits<float>().data()));
    }
  }

  Attention op_;
  attention::Loops loops_;
  /// The queries, keys and values in the inputs, and where they are read once the cache is filled.
  std::array<StridedView, 3> stored_;
  std::array<StridedView, 3> read_;
  StridedView result_;
  std::vector<Extents> operand_strides_;
  std::int64_t queries_ = 0;
  std::int64_t keys_ = 0;
  std::int64_t key_size_ = 0;
  std::int64_t value_size_ = 0;

  attention::HeadSizes sizes_{};
  std::int64_t score_stride_ = 0;
  std::int64_t sum_stride_ = 0;
  std::int64_t sums_at_ = 0;
  std::int64_t products_at_ = 0;
  std::int64_t thread_floats_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> prepare_attention(const KernelRequest& request) {
  const Dims keys = request.op.as<Attention>()->head_dims(request.in, Attention::kKey);
  if (product(keys) == 0) return nullptr;
  return std::make_unique<AttentionKernel>(request);
}

}  // namespace ingot
