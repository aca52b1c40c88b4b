#include "passes/simplify/statistics.h"

#include "ir/ops/convolution/pool.h"
#include "ir/ops/reduction/reduce.h"

namespace ingot {
namespace {

Dims without_ones(Dims shape) {
  std::erase(shape, Dim(1));
  return shape;
}

}  // namespace

Value* Statistics::reduced(const Node* node) {
  if (node == nullptr) return nullptr;
  const Operands in = node->operands();
  const std::int64_t rank = std::ssize(*x()->type.shape);
  if (!in.ranked(0) || in.rank(0) != rank) return nullptr;
  const std::optional<Extents> axes = node->op().is<GlobalAveragePool>()
                                          ? spatial(identity_permutation(rank))
                                          : reduced_axes(in, true);
  if (!axes || axes->empty() || (!axes_.empty() && *axes != axes_)) return nullptr;
  axes_ = *axes;
  drops_axes_ = drops_axes_ || std::ssize(*node->output()->type.shape) != rank;
  return node->input(0);
}

Value* Statistics::summed(const Value* factor) { return reduced(enter<ReduceSum>(factor)); }

Value* Statistics::maximized(const Value* factor) { return reduced(enter<ReduceMax>(factor)); }

Value* Statistics::averaged(double coefficient, const Value* factor) {
  if (const Node* mean = enter<ReduceMean, GlobalAveragePool>(factor)) {
    return is_near(coefficient, 1) ? reduced(mean) : nullptr;
  }
  Value* data = summed(factor);
  if (data == nullptr) return nullptr;
  for (const std::int64_t axis : axes_) {
    const Dim& size = (*x()->type.shape)[axis];
    if (!size.is_number()) return nullptr;
    coefficient *= static_cast<double>(size.number());
  }
  return is_near(coefficient, 1) ? data : nullptr;
}

Value* Statistics::sole_factor(Value* value) {
  const Terms sum = terms(value);
  const bool is_sole = sum.size() == 1 && sum[0].coefficient == 1 && sum[0].factors.size() == 1 &&
                       sum[0].divisors.empty();
  return is_sole ? sum[0].factors[0] : nullptr;
}

bool Statistics::is_aligned() const {
  const std::vector<Node*> all = nodes();
  const auto reshapes = [](const Node* node) { return node->op().has(Trait::Reshapes); };
  if (!drops_axes_ && std::ranges::none_of(all, reshapes)) return true;

  const Dims& full = *x()->type.shape;
  Dims kept = full;
  for (const std::int64_t axis : axes_) kept[axis] = 1;
  const auto is_statistic = [&](const Value* value) {
    return value->type.shape && without_ones(*value->type.shape) == without_ones(kept);
  };
  return std::ranges::all_of(all, [&](const Node* node) {
    if (reshapes(node)) return is_statistic(node->input(0)) && is_statistic(node->output());
    if (is_statistic(node->output())) return true;
    // Here statistics meet the data or a constant that runs along the folded axes.
    return std::ranges::all_of(node->inputs(), [&](const Value* input) {
      if (input == nullptr || input->constant() != nullptr) return true;
      return input->type.shape && input->type.shape->size() == full.size() &&
             (*input->type.shape == kept || *input->type.shape == full);
    });
  });
}

}  // namespace ingot
