// Exporters compute sizes with chains of Shape, Gather, Unsqueeze and Concat, again for each use.
// Types say what each link holds, so equal links become one and the rest take the shortest way.
#include <unordered_map>

#include "ir/ops/indexing/gather.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/shape.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

/// Whether every size is known, and one of them only as an expression.
bool is_symbolic(const Dims& sizes) {
  return std::ranges::none_of(sizes, &Dim::is_unknown) &&
         !std::ranges::all_of(sizes, &Dim::is_number);
}

/// Keeps the first entry for each list of sizes.
template <class Entry>
class SizeTable {
 public:
  bool add(const Dims& sizes, Entry entry) {
    return entries_.try_emplace(to_string(sizes), sizes, entry).second;
  }
  std::optional<Entry> find(const Dims& sizes) const {
    const auto found = entries_.find(to_string(sizes));
    // Inputs can be named so that different sizes read alike.
    if (found == entries_.end() || found->second.first != sizes) return std::nullopt;
    return found->second.second;
  }

 private:
  std::unordered_map<std::string, std::pair<Dims, Entry>> entries_;
};

/// Where in a tensor's shape some consecutive sizes start.
struct Place {
  Value* tensor;
  std::int64_t axis;
};

class ShapeFolder {
 public:
  explicit ShapeFolder(Graph& graph) : graph_(graph) {}

  /// Gives the value's readers a better one that holds the same, if there is one.
  bool visit(Value* value) {
    note_shape(value);
    const Type& type = value->type;
    if (!type.contents || !is_symbolic(*type.contents)) return false;
    Value* best = values_like(type).find(*type.contents).value_or(nullptr);
    if (best == nullptr) {
      best = shortened(value);
      values_like(type).add(*type.contents, best);
    }
    if (best == value || !value->is_read()) return false;
    if (best->origin.tensor.empty()) best->origin = value->origin;
    graph_.replace_uses(value, best);
    return true;
  }

 private:
  SizeTable<Value*>& values_like(const Type& type) {
    return values_[{type.element, type.shape->size()}];
  }
  SizeTable<Value*>& vectors() { return values_[{ElementType::I64, 1}]; }

  void note_shape(Value* value) {
    if (!value->type.is_tensor() || !value->type.shape || value->type.extents()) return;
    const Dims& shape = *value->type.shape;
    if (places_.find(shape) || std::ssize(shape) > kMaxTrackedElements) return;
    for (auto first = shape.begin(); first != shape.end(); ++first) {
      for (auto last = first; last != shape.end();) {
        const Dims sizes(first, ++last);
        if (is_symbolic(sizes)) places_.add(sizes, {value, first - shape.begin()});
      }
    }
  }

  /// The place of the sizes, if its tensor is the first to have one of them. To read any other
  /// tensor's shape anew could stand in the way of a fusion.
  std::optional<Place> original_place(const Dims& sizes) const {
    const std::optional<Place> place = places_.find(sizes);
    const auto starts_there = [&](const Dim& size) {
      const std::optional<Place> first = places_.find({size});
      return first && first->tensor == place->tensor;
    };
    return place && std::ranges::any_of(sizes, starts_there) ? place : std::nullopt;
  }

  Value* shortened(Value* value) {
    const Node* node = value->producer();
    if (node == nullptr || node->output_count() > 1 || value->type.element != ElementType::I64)
      return value;
    const Dims& sizes = *value->type.contents;
    const Node* before = node->input(0) != nullptr ? node->input(0)->producer() : nullptr;
    const bool reads_shape =
        node->op().is<Shape>() ||
        (before != nullptr && before->op().is<Shape>() && !node->op().is<Concat>());
    const std::optional<Place> place = reads_shape ? places_.find(sizes) : original_place(sizes);
    if (!place) return node->op().is<Concat>() ? regrouped(*node) : value;
    if (value->type.shape->empty()) return reads_shape ? picked(*place, *node) : value;
    if (node->op().is<Shape>() && node->input(0) == place->tensor) return value;
    return read(*place, sizes, *node);
  }

  Value* add(Operator op, std::vector<Value*> inputs, const Node& replaced) {
    return graph_.add_node({std::move(op), std::move(inputs), 1, replaced.origins}, &replaced)
        .output();
  }

  Value* read(const Place& place, const Dims& sizes, const Node& replaced) {
    if (const std::optional<Value*> known = vectors().find(sizes)) return *known;
    Shape op{place.axis, place.axis + std::ssize(sizes)};
    if (op.end == std::ssize(*place.tensor->type.shape)) op.end.reset();
    Value* value = add(op, {place.tensor}, replaced);
    vectors().add(sizes, value);
    return value;
  }

  /// One size as a scalar.
  Value* picked(const Place& place, const Node& node) {
    const Node& reader = *node.input(0)->producer();
    const Dims& shape = *place.tensor->type.shape;
    if (reader.input(0) == place.tensor || !is_symbolic(shape)) return node.output();
    Value* sizes = read({place.tensor, 0}, shape, node);
    if (sizes == node.input(0)) return node.output();
    return add(Gather{}, {sizes, graph_.add_constant(Tensor::scalar(place.axis))}, node);
  }

  /// Reads neighbouring sizes of one tensor at once.
  Value* regrouped(const Node& concat) {
    std::vector<Value*> parts;
    for (Value* part : concat.inputs()) {
      if (!parts.empty() && parts.back()->type.contents && part->type.contents) {
        Dims both = *parts.back()->type.contents;
        std::ranges::copy(*part->type.contents, std::back_inserter(both));
        if (const std::optional<Place> place = original_place(both)) {
          parts.back() = read(*place, both, concat);
          continue;
        }
      }
      parts.push_back(part);
    }
    return parts.size() < concat.inputs().size() ? add(Concat{}, parts, concat) : concat.output();
  }

  Graph& graph_;
  SizeTable<Place> places_;
  std::map<std::pair<ElementType, std::size_t>, SizeTable<Value*>> values_;  ///< By type and rank.
};

void fold_known_shapes(Graph& graph, PassRecord& record) {
  const auto holds_sizes = [](const Node& node) {
    return node.output_count() > 0 && node.output()->type.contents;
  };
  if (std::ranges::none_of(graph.nodes(), holds_sizes)) return;
  ShapeFolder folder(graph);
  for (const GraphInput& input : graph.inputs())
    record.changes += folder.visit(input.value) ? 1 : 0;
  for (const Node& node : graph.nodes()) {
    for (Value* output : node.outputs()) record.changes += folder.visit(output) ? 1 : 0;
  }
  erase_unread_nodes(graph);
}

}  // namespace

Pass fold_shapes() {
  return {"fold-shapes", "Computes each dynamic size once, from the first tensor that has it.",
          fold_known_shapes};
}

}  // namespace ingot
