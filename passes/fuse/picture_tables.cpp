#include "ir/interpreter.h"
#include "ir/ops/fused/fit_picture.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

/// Work that treats each pixel alike is done to the table's 256 levels instead.
struct FoldIntoPictureTable {
  Capture frames, table, picture;

  Pattern pattern() const {
    const auto maps_levels = [](const Node& node) {
      return node.op().has(Trait::Elementwise) && node.output_count() == 1 &&
             TypeSet{ElementType::F32, ElementType::U8}.contains(node.output()->type.element);
    };
    return node_where(maps_levels, op<FitPicture>(frames, constant(table)).as(picture));
  }

  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Tensor& levels = *match[table]->constant();
    std::vector<Datum> data{levels};
    for (const Value* operand : std::span(match.root().inputs()).subspan(1)) {
      const Tensor* values = operand != nullptr ? operand->constant() : nullptr;
      if (values == nullptr || values->rank() > levels.rank()) return decline();
      const bool is_by_channel = values->size() == levels.shape().back() && values->rank() > 0 &&
                                 values->shape().back() == values->size();
      if (values->size() != 1 && !is_by_channel) return decline();
      data.emplace_back(*values);
    }
    std::vector<const Datum*> inputs;
    for (const Datum& datum : data) inputs.push_back(&datum);
    try {
      return patch.add(
          match.op<FitPicture>(picture),
          {match[frames], patch.constant(evaluate_node(match.root(), inputs)[0].tensor())});
    } catch (const Error&) {
      return decline("it refuses a level that no frame need have");
    }
  }
};

}  // namespace

Pass fold_picture_tables() {
  return rewrite_pass<FoldIntoPictureTable>(
      "fold-picture-tables", "Scales and quantizes an embedded recipe's pixels through its table");
}

}  // namespace ingot
