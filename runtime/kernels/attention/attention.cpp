// Attention for one block of a head's queries at a time, so that its scores stay in the cache.
#include "runtime/kernels/attention/attention.h"

#include <cmath>
#include <utility>

#include "runtime/cpu/threads.h"
#include "runtime/kernels/attention/head_products.h"
#include "runtime/kernels/attention/weighing.h"

namespace ingot {
namespace {

using enum HeadView::Axis;
using attention::Extent;
using attention::Head;
using attention::QueryBlock;
using Attention = FusedAttention;

constexpr std::int64_t kBlockRows = 48;

constexpr std::int64_t kLineFloats = kTensorAlignment / sizeof(float);

/// The keys that one thread takes at a time, where threads share a head.
constexpr std::int64_t kShareKeys = 128;

Extents score_shape(const KernelRequest& request) {
  const Attention& op = *request.op.as<Attention>();
  Dims shape = op.result_dims(request.in);
  shape[kSize] = op.head_dims(request.in, Attention::kKey)[kSequence];
  return *to_extents(shape);
}

class AttentionKernel final : public Kernel {
 public:
  explicit AttentionKernel(const KernelRequest& request)
      : op_(*request.op.as<Attention>()), weighing_(op_, request.in, score_shape(request)) {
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
    sizes_ = {std::min(queries_, kBlockRows), keys_, key_size_, value_size_, op_.scale, op_.int16};
    join_group_of_heads();
    plan_scratch();
  }

  std::string name() const override {
    return op_.int16 ? "vector:attention_int16" : "vector:attention";
  }
  std::size_t scratch_bytes() const override {
    return (shares_keys() ? all_heads() : thread_count()) * thread_floats_ * sizeof(float);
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
    for (StridedView* view : {&read_[Attention::kQuery], &result_}) {
      view->strides[kSequence] =
          std::exchange(view->strides[kHeads], view->strides[kHeads] * group);
      view->extents[kHeads] = shared;
      view->extents[kSequence] = group;
    }
    weighing_.join_heads(group);
    queries_ = group;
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
    if (shares_keys())
      return attend_in_parts(in, sources, reinterpret_cast<float*>(scratch), out[0]);
    weighing_.read_mask(in, kBlockRows);
    const std::int64_t blocks = ceil_divide(queries_, kBlockRows);
    const std::int64_t cost = std::min(queries_, kBlockRows) * keys_ * key_size_;
    const auto work = [&](std::int64_t begin, std::int64_t end) {
      float* memory = reinterpret_cast<float*>(scratch) + (thread_index() * thread_floats_);
      attention::HeadProducts products(sizes_, reinterpret_cast<std::byte*>(memory + products_at_));
      bool skips_keys = false;
      for (std::int64_t item = begin; item < end; ++item) {
        const Head head = head_at(item / blocks);
        if (item == begin || item % blocks == 0) {
          products.read(rows_of(sources, Attention::kKey, head),
                        rows_of(sources, Attention::kValue, head));
          skips_keys = weighing_.may_skip_keys() && is_finite(sources, Attention::kKey, head) &&
                       is_finite(sources, Attention::kValue, head);
        }
        attend(in, sources, {head, item % blocks * kBlockRows, skips_keys}, products, memory,
               out[0]);
      }
    };
    parallel_for(all_heads() * blocks, cost, work);
  }

  std::int64_t all_heads() const { return result_.extents[kBatch] * result_.extents[kHeads]; }
  Head head_at(std::int64_t index) const {
    return {index / result_.extents[kHeads], index % result_.extents[kHeads]};
  }

  /// Whether the threads share each head's keys, since one query has too few heads to go round.
  bool shares_keys() const {
    return sizes_.block_rows == 1 && queries_ <= kBlockRows && keys_ > kShareKeys &&
           all_heads() % thread_count() != 0 && all_heads() < 4 * std::int64_t{thread_count()};
  }

  /// A thread has the scores of one block, then its sums, then a head's packed keys and values.
  /// Where keys are shared, each head has that, with sums for each part of them.
  void plan_scratch() {
    // An odd number of lines, so that the rows do not compete for one set of the cache.
    score_stride_ = round_up(keys_, 2 * kLineFloats) + kLineFloats;
    sum_stride_ = round_up(value_size_, kLineFloats);
    const auto reserve = [&](std::int64_t rows, std::int64_t columns) {
      return std::exchange(thread_floats_, thread_floats_ + round_up(rows * columns, kLineFloats));
    };
    reserve(std::min(queries_, kBlockRows), score_stride_);
    const std::int64_t parts = shares_keys() ? ceil_divide(keys_, kShareKeys) : 1;
    sums_at_ = reserve(parts * std::min(queries_, kBlockRows), sum_stride_);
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

  /// A NaN or infinity gets through a mask, so only finite keys and values can be skipped.
  bool is_finite(const Sources& sources, std::size_t slot, Head head) const {
    return loops_.are_finite(rows_of(sources, slot, head), {keys_, read_[slot].extents[kSize]});
  }

  /// A block's rows without the hidden ones at its end, whose results are zero if the values are
  /// finite.
  std::int64_t shown_rows(Inputs in, const Sources& sources, const QueryBlock& block,
                          std::int64_t rows) const {
    std::int64_t shown = rows;
    while (shown > 0 && weighing_.is_hidden(in, block, shown - 1)) --shown;
    return shown == rows || is_finite(sources, Attention::kValue, block.head) ? shown : rows;
  }

  void attend_in_parts(Inputs in, const Sources& sources, float* memory, Tensor& result) const {
    const std::int64_t parts = ceil_divide(keys_, kShareKeys);
    const auto scores_of = [&](std::int64_t head, std::int64_t key) {
      return Strided{memory + (head * thread_floats_) + key, score_stride_};
    };
    const auto sums_of = [&](std::int64_t head, std::int64_t part) {
      return Strided{memory + (head * thread_floats_) + sums_at_ + (part * queries_ * sum_stride_),
                     sum_stride_};
    };
    const auto for_each_part = [&](std::size_t slot, const auto& work) {
      parallel_for(all_heads() * parts, kShareKeys * key_size_, [&](auto begin, auto end) {
        for (std::int64_t item = begin; item < end; ++item) {
          const std::int64_t key = item % parts * kShareKeys;
          const Strided rows = rows_of(sources, slot, head_at(item / parts));
          work(item / parts, key, Strided{rows[key], rows.stride},
               Extent{queries_, std::min(kShareKeys, keys_ - key)});
        }
      });
    };
    for_each_part(Attention::kKey, [&](auto head, auto key, auto keys, Extent size) {
      loops_.multiply_transposed(rows_of(sources, Attention::kQuery, head_at(head)), keys,
                                 scores_of(head, key), size, key_size_, op_.scale);
    });
    std::vector<float> totals(all_heads() * queries_);
    parallel_for(all_heads(), 4 * queries_ * keys_, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t head = begin; head < end; ++head) {
        weighing_.weigh(in, {head_at(head)}, scores_of(head, 0), {queries_, keys_},
                        &totals[head * queries_]);
      }
    });
    for_each_part(Attention::kValue, [&](auto head, auto key, auto values, Extent size) {
      loops_.add_weighted({scores_of(head, key).data, score_stride_}, values,
                          sums_of(head, key / kShareKeys), size, value_size_);
    });
    for (std::int64_t head = 0; head < all_heads(); ++head) {
      float* const sums = sums_of(head, 0).data;
      for (std::int64_t part = 1; part < parts; ++part) {
        std::transform(sums, sums + (queries_ * sum_stride_), sums_of(head, part).data, sums,
                       std::plus());
      }
      write({head_at(head)}, queries_, {sums, sum_stride_}, &totals[head * queries_], result);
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
      const Extent size{shown, weighing_.keys_read_by(block, shown)};
      const Strided<float> scores{memory, score_stride_};
      Strided queries = rows_of(sources, Attention::kQuery, head);
      queries.data = queries[first];
      products.score(queries, size, scores);
      weighing_.weigh(in, block, scores, size, totals.data());
      products.mix({scores.data, scores.stride}, size, totals.data(), sums);
    }
    write(block, rows, {sums.data, sums.stride}, totals.data(), result);
  }

  void write(const QueryBlock& block, std::int64_t rows, Strided<const float> sums,
             const float* totals, Tensor& result) const {
    const auto block_of = [&](auto* data) {
      const Strided all = rows_of(data, result_, block.head);
      return Strided{all[block.first], all.stride};
    };
    if (op_.output) {
      loops_.write_codes(sums, totals, {rows, value_size_}, *op_.output,
                         block_of(result.mutable_bits<std::uint8_t>().data()));
    } else {
      loops_.write_reals(sums, totals, {rows, value_size_},
                         block_of(result.mutable_bits<float>().data()));
    }
  }

  Attention op_;
  attention::Weighing weighing_;
  attention::Loops loops_ = attention::find_loops();
  /// The queries, keys and values in the inputs, and where they are read once the cache is filled.
  std::array<StridedView, 3> stored_;
  std::array<StridedView, 3> read_;
  StridedView result_;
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
