#include "ir/ops/vision/non_max_suppression.h"

#include <cmath>

#include "base/stop.h"
#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kMaxBoxes = 2;
constexpr std::size_t kOverlapThreshold = 3;
constexpr std::size_t kScoreThreshold = 4;

struct Box {
  std::array<float, 2> low;
  std::array<float, 2> high;

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

std::vector<Box> read_boxes(const Tensor& tensor, bool centered) {
  const std::vector<float> numbers = to_vector<float>(tensor);
  std::vector<Box> boxes(numbers.size() / 4);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const float a = numbers[(4 * i) + axis];
      const float b = numbers[(4 * i) + axis + 2];
      boxes[i].low[axis] = centered ? a - (b / 2) : std::min(a, b);
      boxes[i].high[axis] = centered ? a + (b / 2) : std::max(a, b);
    }
  }
  return boxes;
}

/// The boxes that were kept, in blocks whose loop has no branch and so becomes vector code.
class KeptBoxes {
 public:
  std::int64_t size() const { return size_; }

  void add(const Box& box) {
    const std::int64_t lane = size_++ % kBlock;
    Block& block = lane == 0 ? blocks_.emplace_back() : blocks_.back();
    for (std::size_t axis = 0; axis < 2; ++axis) {
      block.low[axis][lane] = box.low[axis];
      block.high[axis][lane] = box.high[axis];
    }
    block.areas[lane] = box.area();
  }

  /// Whether the intersection over union with one of them is above `most`.
  bool overlap(const Box box, float most) const {
    const float area = box.area();
    return std::ranges::any_of(blocks_, [&](const Block& block) {
      int found = 0;
      for (std::int64_t i = 0; i < kBlock; ++i) {
        const auto side = [&](std::size_t axis) {
          const float high = block.high[axis][i];
          const float low = block.low[axis][i];
          return (box.high[axis] < high ? box.high[axis] : high) -
                 (low < box.low[axis] ? box.low[axis] : low);
        };
        const float height = side(0);
        const float width = side(1);
        const float ratio = height * width / (block.areas[i] + area - (height * width));
        found += int{height > 0} * int{width > 0} * int{ratio > most};
      }
      return found > 0;
    });
  }

 private:
  static constexpr std::int64_t kBlock = 16;
  using Column = std::array<float, kBlock>;

  /// A lane that is not in use has no extent.
  struct Block {
    std::array<Column, 2> low{};
    std::array<Column, 2> high{};
    Column areas{};
  };

  std::vector<Block> blocks_;
  std::int64_t size_ = 0;
};

/// Hands out the boxes whose score passes, best first. Of equal scores the earlier box leads. Few
/// are usually asked for, so a heap spares sorting them all.
class Ranking {
 public:
  Ranking(std::span<const float> scores, std::optional<float> threshold) {
    for (std::int64_t i = 0; i < std::ssize(scores); ++i) {
      if (threshold ? scores[i] > *threshold : !std::isnan(scores[i]))
        heap_.emplace_back(scores[i], -i);
    }
    std::ranges::make_heap(heap_);
  }

  bool empty() const { return heap_.empty(); }
  std::int64_t take_best() {
    std::ranges::pop_heap(heap_);
    const std::int64_t index = -heap_.back().second;
    heap_.pop_back();
    return index;
  }

 private:
  std::vector<std::pair<float, std::int64_t>> heap_;  ///< Scores and negated indices.
};

template <class T>
std::optional<T> optional_scalar(Inputs in, std::size_t i) {
  return in.has(i) && in[i].size() > 0 ? std::optional(to_scalar<T>(in[i])) : std::nullopt;
}

}  // namespace

Types NonMaxSuppression::infer(const Operands& in) const {
  in.require_rank(0, 3);
  in.require_rank(1, 3);
  in.require_element(kMaxBoxes, kIntegers);
  for (const std::size_t i : {std::size_t{1}, kOverlapThreshold, kScoreThreshold}) {
    in.require_element(i, kFloats);
  }
  if (in.ranked(0) && in.ranked(1)) {
    require(!differ(in.dims(0)[2], 4), "a box must have 4 numbers, but the boxes are {}",
            in.type(0));
    unify(in.dims(0)[0], in.dims(1)[0], "the batch sizes");
    unify(in.dims(0)[1], in.dims(1)[2], "the numbers of boxes and scores");
  }
  return {{ElementType::I64, Dims{Dim(), 3}}};
}

void NonMaxSuppression::evaluate(Inputs in, Outputs out) const {
  const std::int64_t most = optional_scalar<std::int64_t>(in, kMaxBoxes).value_or(0);
  const float overlap = optional_scalar<float>(in, kOverlapThreshold).value_or(0);
  const std::optional<float> threshold = optional_scalar<float>(in, kScoreThreshold);
  require(overlap >= 0 && overlap <= 1, "iou_threshold must be in [0, 1], but is {}", overlap);
  const std::vector<Box> all_boxes = read_boxes(in[0], center_point_box);
  const Tensor wide_scores = convert(in[1], ElementType::F32);
  const std::span scores = wide_scores.values<float>();
  const std::int64_t classes = in[1].shape()[1];
  const std::int64_t count = in[1].shape()[2];

  std::vector<std::int64_t> rows;
  for (std::int64_t line = 0; line * count < std::ssize(scores); ++line) {
    const Box* boxes = &all_boxes[line / classes * count];
    KeptBoxes kept;
    Ranking ranking{scores.subspan(line * count, count), threshold};
    while (!ranking.empty() && kept.size() < most) {
      StopScope::check();
      const std::int64_t i = ranking.take_best();
      if (kept.overlap(boxes[i], overlap)) continue;
      kept.add(boxes[i]);
      rows.insert(rows.end(), {line / classes, line % classes, i});
    }
  }
  out.set(0, Tensor::of({std::ssize(rows) / 3, 3}, rows));
}

}  // namespace ingot
