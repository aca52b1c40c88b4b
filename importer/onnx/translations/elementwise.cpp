#include <limits>

#include "importer/onnx/translations/families.h"
#include "ir/convert.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/indexing/slice.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/shape.h"

namespace ingot {
namespace {

/// Appends axes of size 1 to `part`, so that broadcasting lines it up with `whole` from `axis` on.
Value* align(NodeImport& node, Value* whole, Value* part, std::int64_t axis) {
  const auto integers = [&](const Extents& list) { return node.constant(Tensor::vector(list)); };
  if (!whole->type.shape || !part->type.shape) {
    Value* part_shape = node.add(Shape{}, {part});
    Value* trailing = node.add(Slice{}, {node.add(Shape{.start = axis}, {whole}),
                                         node.add(Shape{}, {part_shape}), integers({INT64_MAX})});
    Value* one = node.constant(Tensor::scalar<std::int64_t>(1));
    Value* shape = node.add(Concat{}, {part_shape, node.add(Clip{}, {trailing, one, one})});
    return node.add(Reshape{.allowzero = true}, {part, shape});
  }
  const std::int64_t rank = std::ssize(*whole->type.shape);
  const std::int64_t part_rank = std::ssize(*part->type.shape);
  if (product(*part->type.shape) == 1) return part;
  const std::int64_t missing = rank - normalize_axis(axis, rank) - part_rank;
  require(missing >= 0, "{} does not fit into {} from axis {} on", part->type, whole->type, axis);
  Extents axes;
  for (std::int64_t i = 0; i < missing; ++i) axes.push_back(part_rank + i);
  return axes.empty() ? part : node.add(Unsqueeze{}, {part, integers(axes)});
}

Values binary_with_broadcast_attribute(NodeImport& node) {
  const bool broadcasts = node.attributes.take<bool>("broadcast").value_or(false);
  const std::optional<std::int64_t> axis = node.attributes.take<std::int64_t>("axis");
  const std::optional<Dims>& a = node.input(0)->type.shape;
  const std::optional<Dims>& b = node.input(1)->type.shape;
  if (!broadcasts && a && b && !std::ranges::equal(*a, *b, std::not_fn(differ))) {
    node.note("its inputs differ in shape although 'broadcast' is not set; they are broadcast");
  }
  if (axis) node.set_input(1, align(node, node.input(0), node.input(1), *axis));
  return node.add_as_is();
}

/// A vector of slopes had one for each channel.
Values prelu_per_channel(NodeImport& node) {
  const std::optional<Dims>& data = node.input(0)->type.shape;
  const std::optional<Dims>& slope = node.input(1)->type.shape;
  if (!slope) unsupported("before opset 7, the rank of the slope must be known");
  if (slope->size() != 1 || slope->front() == 1 || (data && data->size() < 2)) {
    return node.add_as_is();
  }
  if (data && differ((*data)[1], slope->front())) {
    node.note("its slopes do not match the channels; they are applied along the last axis");
  } else {
    node.set_input(1, align(node, node.input(0), node.input(1), 1));
  }
  return node.add_as_is();
}

Values clip_with_attributes(NodeImport& node) {
  const ElementType element = node.input(0)->type.element;
  require(kFloats.contains(element), "before opset 12 it takes only floats, but found {}", element);
  const auto move_bound = [&](std::string_view name, std::size_t slot, float default_in_opset_6) {
    std::optional<float> bound = node.attributes.take<float>(name);
    if (node.optional_input(slot) != nullptr) {
      require(!bound, "has {} both as an attribute and as an input", quote(name));
      node.note(formatted("takes {} as an input, as from opset 11 on", quote(name)));
      return;
    }
    if (!bound && node.opset >= 6) bound = default_in_opset_6;
    if (bound) node.set_input(slot, node.constant(convert(Tensor::scalar(*bound), element)));
  };
  move_bound("min", 1, std::numeric_limits<float>::lowest());
  move_bound("max", 2, std::numeric_limits<float>::max());
  return node.add_as_is();
}

Values selu_with_rounded_defaults(NodeImport& node) {
  Selu selu{.alpha = 1.6732F, .gamma = 1.0507F};
  Selu::fields(selu, node.attributes);
  return {node.add(selu, node.inputs)};
}

/// Passes then have one form of addition to look for.
Values sum_of_two_as_add(NodeImport& node) {
  return node.inputs.size() == 2 ? Values{node.add(Add{}, node.inputs)} : node.add_as_is();
}

}  // namespace

Translations elementwise_translations() {
  Translations translations{{"PRelu", 1, 6, prelu_per_channel},
                            {"Clip", 1, 10, clip_with_attributes},
                            {"Selu", 1, 5, selu_with_rounded_defaults},
                            {"Sum", 1, kNewestOpset, sum_of_two_as_add}};
  for (const char* type :
       {"Add", "Sub", "Mul", "Div", "Pow", "Equal", "Less", "Greater", "And", "Or", "Xor"}) {
    translations.push_back({type, 1, 6, binary_with_broadcast_attribute});
  }
  return translations;
}

}  // namespace ingot
