// Makes one node of a rotary embedding. It works on heads that still lie side by side, so the
// Transpose that splits them comes next to attention, which takes it in.
#include "ir/ops/fused/rotary.h"

#include "ir/ops/elementwise/unary.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/attention/sources.h"
#include "passes/fuse/fused_nodes.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

/// The f32 tensor of rank 4 whose last axis these are the halves of, or null.
Value* whole_of(const Value* low, const Value* high) {
  const Node* split = low->producer();
  if (split == nullptr || !split->op().is<Split>() || split->output_count() != 2 ||
      split->output(0) != low || split->output(1) != high || rank_of(low) != 4 ||
      low->type.element != ElementType::F32 ||
      normalize_axis(split->op().as<Split>()->axis, 4) != 3) {
    return nullptr;
  }
  const Dim& half = low->type.shape->back();
  return half.is_number() && half != 0 && half == high->type.shape->back() ? split->input(0)
                                                                           : nullptr;
}

/// The angles' shape as [batch, sequence, width], if they serve all heads and enlarge nothing.
std::optional<Dims> angle_dims(const Value* angles, const Dims& data, std::size_t head_axis) {
  if (rank_of(angles) < 1 || rank_of(angles) > 4) return std::nullopt;
  Dims shape = *angles->type.shape;
  shape.insert(shape.begin(), 4 - shape.size(), 1);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (shape[axis] != 1 && (axis == head_axis || shape[axis] != data[axis])) return std::nullopt;
  }
  return Dims{shape[0], shape[3 - head_axis], shape[3]};
}

struct RotaryRule {
  Capture low, high, cosines, sines;

  /// `parts` is 2 if the angles serve each half, and 1 if they are as wide as a head.
  Rewrite fuse(const Match& match, Patch& patch, Value* data, std::int64_t parts) const {
    const Dims& shape = *data->type.shape;
    const Node* before = data->producer();
    const Permutation swap{0, 2, 1, 3};
    const bool is_split = before != nullptr && before->op().is<Transpose>() &&
                          before->op().as<Transpose>()->permutation(4) == swap;
    const std::size_t head_axis = is_split ? 1 : 2;
    const std::optional<Dims> angles = angle_dims(match[cosines], shape, head_axis);
    if (!angles || angles != angle_dims(match[sines], shape, head_axis) ||
        angles->back() * parts != shape[3] || !shape[head_axis].is_number() ||
        shape[head_axis] == 0) {
      return decline("its angles do not serve all heads alike");
    }
    const auto with_list = [&](Operator op, Value* value, const Extents& list) {
      return patch.add_helper(std::move(op), {value, patch.constant(Tensor::vector(list))});
    };
    const auto without_heads = [&](Value* table) {
      if (rank_of(table) < 4)
        table = with_list(Unsqueeze{}, table, identity_permutation(4 - rank_of(table)));
      return with_list(Squeeze{}, table, {static_cast<std::int64_t>(head_axis)});
    };
    const std::int64_t heads = shape[head_axis].number();
    const std::int64_t size = shape[3].number();
    Value* joined = with_list(Reshape{}, is_split ? before->input(0) : data, {0, 0, heads * size});
    Value* turned = patch.add(FusedRotary{{HeadLayout::Joined, heads, size, 0, size}},
                              {joined, without_heads(match[cosines]), without_heads(match[sines])});
    turned = with_list(Reshape{}, turned, {0, 0, heads, size});
    return is_split ? patch.add_helper(Transpose{swap}, {turned}) : turned;
  }

  static bool joins_last_axis(const Node& concat) {
    return normalize_axis(concat.op().as<Concat>()->axis, 4) == 3;
  }
};

/// As Hugging Face's models write it.
struct RotaryOfWholeHeads : RotaryRule {
  Capture data, swapped;
  Pattern pattern() const {
    return (Pattern(data) * cosines) + (op<Concat>(op<Neg>(high), low).as(swapped) * sines);
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    if (whole_of(match[low], match[high]) != match[data] || !joins_last_axis(match.node(swapped)))
      return decline();
    return fuse(match, patch, match[data], 1);
  }
};

/// As ONNX and ONNX Runtime define it.
struct RotaryOfHalves : RotaryRule {
  Pattern pattern() const {
    return op<Concat>((Pattern(low) * cosines) - (Pattern(high) * sines),
                      (Pattern(high) * cosines) + (Pattern(low) * sines));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    Value* data = whole_of(match[low], match[high]);
    return data != nullptr && joins_last_axis(match.root()) ? fuse(match, patch, data, 2)
                                                            : decline();
  }
};

/// Reads its heads where one product has left them beside others.
struct RotaryOfColumns {
  Pattern pattern() const { return op_starting<FusedRotary>(); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    std::vector<Value*> inputs = match.root().inputs();
    const HeadSource source =
        trace_heads({inputs[0], match.root().op().as<FusedRotary>()->view}, {});
    if (source.skipped.empty()) return decline();
    inputs[0] = source.value;
    return patch.add(FusedRotary{source.view}, inputs);
  }
};

}  // namespace

Pass fuse_rotary() {
  return rewrite_pass<RotaryOfWholeHeads, RotaryOfHalves, RotaryOfColumns>(
      "fuse-rotary", "Makes one node of a rotary position embedding that pairs a head's halves.");
}

}  // namespace ingot
