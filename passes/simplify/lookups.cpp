// JAX and TensorFlow write a table lookup as a product with one-hot vectors.
#include <cmath>

#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/one_hot.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/reshape.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

Value* index_constant(std::int64_t number, const Value* indices, Patch& patch) {
  return patch.constant(convert(Tensor::scalar(number), indices->type.element));
}

/// The product spreads an infinity or NaN to every result, and a lookup would not.
bool can_look_up(const Value* indices, const Value* weights) {
  const Tensor& table = *weights->constant();
  return TypeSet{ElementType::I32, ElementType::I64}.contains(indices->type.element) &&
         table.type() == ElementType::F32 && table.rank() == 2 && table.size() > 0 &&
         has_few_readers(*weights) &&
         std::ranges::all_of(table.values<float>(), [](float x) { return std::isfinite(x); });
}

/// Gives zeros for an index outside the table, as a vector with no one in it does.
Value* look_up(Value* indices, const Tensor& table, Patch& patch) {
  const std::int64_t rows = table.shape()[0];
  Tensor padded = Tensor::zeros(table.type(), {rows + 1, table.shape()[1]});
  padded.rows(0, rows).copy_from(table);
  // Both bounds pick the last row.
  Value* clipped = patch.add_helper(
      Clip{}, {indices, index_constant(-1, indices, patch), index_constant(rows, indices, patch)});
  return patch.add(Gather{}, {patch.constant(padded), clipped});
}

struct ComparedWithClasses {
  Capture x, classes, weights;
  Pattern pattern() const {
    return op<MatMul>(op<Cast>(op<Equal>(x, constant(classes))), constant(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (!can_look_up(match[x], match[weights])) return decline();
    const Tensor& table = *match[weights]->constant();
    const Tensor& numbers = *match[classes]->constant();
    if (numbers.rank() == 0 || known_rank(match[x]) < numbers.rank() ||
        !(match[x]->type.shape->back() == 1) || numbers.shape().back() != table.shape()[0] ||
        to_vector<std::int64_t>(numbers) != identity_permutation(table.shape()[0])) {
      return decline();
    }
    Value* last_axis = patch.constant(Tensor::vector(Extents{-1}));
    return look_up(patch.add_helper(Squeeze{}, {match[x], last_axis}), table, patch);
  }
};

struct OneHotProduct {
  Capture x, depth, values, vectors, weights;
  Pattern pattern() const {
    return op<MatMul>(op<OneHot>(x, constant(depth), constant(values)).as(vectors),
                      constant(weights));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const std::int64_t axis = match.op<OneHot>(vectors).axis;
    if (!can_look_up(match[x], match[weights]) || (axis != -1 && axis != known_rank(match[x])) ||
        to_vector<float>(*match[values]->constant()) != std::vector<float>{0, 1}) {
      return decline();
    }
    const Tensor& table = *match[weights]->constant();
    if (to_scalar<std::int64_t>(*match[depth]->constant()) != table.shape()[0]) return decline();
    const auto number = [&](std::int64_t n) { return index_constant(n, match[x], patch); };
    Value* is_negative = patch.add_helper(Less{}, {match[x], number(0)});
    Value* shift = patch.add_helper(Where{}, {is_negative, number(table.shape()[0]), number(0)});
    return look_up(patch.add_helper(Add{}, {match[x], shift}), table, patch);
  }
};

/// The result of a Gather of whole rows from a small constant, if nothing else reads either.
bool is_private_lookup(const Value* value) {
  // A larger table is an embedding, which quantizes best as it was trained.
  constexpr std::int64_t kMaxElements = 1 << 20;
  const Node* node = value != nullptr ? value->producer() : nullptr;
  const auto* gather = node != nullptr ? node->op().as<Gather>() : nullptr;
  if (gather == nullptr || gather->axis != 0 || value->sole_reader() == nullptr) return false;
  const Value* table = node->input(0);
  return table->constant() != nullptr && table->sole_reader() != nullptr &&
         table->type.element == ElementType::F32 && table->constant()->size() <= kMaxElements;
}

struct ComputeOnTable {
  Pattern pattern() const {
    return node_where([](const Node& node) {
      return node.op().has(Trait::Elementwise) && !node.op().has(Trait::Opaque) &&
             node.output()->type.element == ElementType::F32;
    });
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    std::vector<Value*> inputs = match.root().inputs();
    const auto found = std::ranges::find_if(inputs, is_private_lookup);
    if (found == inputs.end()) return decline();
    const Value* rows = *found;
    Node& gather = *rows->producer();
    const std::int64_t row_rank = gather.input(0)->constant()->rank() - 1;
    for (Value*& input : inputs) {
      if (input == nullptr || input == rows) continue;
      const Tensor* operand = input->constant();
      if (operand == nullptr || !broadcast_keeps_shape(rows, input->type.shape)) return decline();
      const Extents in_row(operand->shape().end() - std::min(row_rank, operand->rank()),
                           operand->shape().end());
      if (element_count(in_row) != operand->size()) return decline();
      input = patch.constant(operand->reshaped(in_row));
    }
    std::ranges::replace(inputs, rows, gather.input(0));
    patch.cover({&match.root(), &gather});
    return patch.add(Gather{}, {patch.add_helper(match.root().op(), inputs), gather.input(1)});
  }
};

}  // namespace

Pass recognize_lookups() {
  return rewrite_pass<ComparedWithClasses, OneHotProduct, ComputeOnTable>(
      "lookups",
      "Turns a product with one-hot vectors into Gather, and computes what follows on its table.");
}

}  // namespace ingot
