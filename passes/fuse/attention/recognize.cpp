// Turns the two matrix products of attention, and all between them, into one node.
#include "ir/inference.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/shape/shape.h"
#include "ir/ops/shape/transpose.h"
#include "passes/fuse/attention/scores.h"
#include "passes/fuse/passes.h"

namespace ingot {
namespace {

const Dims& shape_of(const Value* value) { return *value->type.shape; }

/// Whether broadcasting with an operand makes a shape larger.
enum class Growth { Never, ForSomeSizes, Usually };

Growth growth(std::span<const Dim> operand, std::span<const Dim> own) {
  if (operand.size() > own.size()) return Growth::Usually;
  Growth worst = Growth::Never;
  for (std::size_t i = 1; i <= operand.size(); ++i) {
    const Dim& theirs = operand[operand.size() - i];
    const Dim& ours = own[own.size() - i];
    if (theirs == 1 || theirs == ours || differ(ours, 1)) continue;
    worst = std::max(worst, ours == 1 ? Growth::Usually : Growth::ForSomeSizes);
  }
  return worst;
}

class Block {
 public:
  Block(Graph& graph, Node& root, ScorePath path)
      : graph_(graph), root_(root), path_(std::move(path)), product_(*path_.nodes.front()) {}

  /// Returns what stands in the way, having changed nothing.
  std::optional<std::string> fuse(PassRecord& record) {
    if (auto objection = find_outside_use()) return objection;
    if (auto objection = choose_layouts()) return objection;
    const Growth grows = growth_of_scores();
    if (grows == Growth::Usually) return "its keys, values or masks enlarge the scores";

    Permutation swap = identity_permutation(std::ssize(shape_of(product_.input(1))));
    std::swap(swap.back(), swap[swap.size() - 2]);
    Value* keys = graph_.add_node({Transpose{swap}, {product_.input(1)}}, &root_).output();
    NodeSpec spec{path_.op, {product_.input(0), keys, root_.input(1)}};
    if (!path_.operands.empty()) spec.inputs.resize(FusedAttention::kFirstOperand);
    for (const auto& [operand, scores] : path_.operands) spec.inputs.push_back(operand);
    try {
      spec.op.infer(Operands(operands_of(spec.inputs), 1));
    } catch (const Error& error) {
      graph_.erase_if_unread(keys);
      return error.what();
    }

    if (grows == Growth::ForSomeSizes) record.assumes = true;
    path_.nodes.push_back(&root_);
    for (const Node* node : path_.nodes) {
      spec.origins.insert(spec.origins.end(), node->origins.begin(), node->origins.end());
    }
    Value* result = graph_.add_node(std::move(spec), &root_).output();
    result->origin = root_.output()->origin;
    graph_.replace_uses(root_.output(), result);
    for (Node* reader : shape_readers_) read_shape_from_factors(*reader);
    graph_.erase_if_unread(root_.output());
    return std::nullopt;
  }

 private:
  std::optional<std::string> find_outside_use() {
    const std::size_t rank = shape_of(product_.output()).size();
    for (const Node* node : path_.nodes) {
      const Value* inner = node->output();
      std::string reader = inner->is_graph_output() ? "the graph's outputs" : "";
      const auto is_inner = [&](const auto& operand) { return operand.first == inner; };
      if (inner == root_.input(1) || std::ranges::any_of(path_.operands, is_inner)) {
        reader = "attention itself";
      }
      for (const Use& use : inner->uses()) {
        if (use.node == &root_ || std::ranges::count(path_.nodes, use.node) > 0) continue;
        if (use.node->op().is<Shape>() && shape_of(inner).size() == rank) {
          shape_readers_.push_back(use.node);
        } else {
          reader = to_string(*use.node);
        }
      }
      if (!reader.empty()) {
        return formatted("{} is also needed by {}", quote(inner->origin.tensor), reader);
      }
    }
    return std::nullopt;
  }

  /// Scores of rank 4 tell how many heads there are in a stack of rank 3.
  std::optional<std::string> choose_layouts() {
    std::optional<Dim> heads;
    bool has_stack = false;
    for (const Node* node : path_.nodes) {
      if (node != &product_ && !node->op().has(Trait::Reshapes)) continue;
      const Dims& shape = shape_of(node->output());
      has_stack = has_stack || shape.size() == 3;
      if (shape.size() == 3) continue;
      if (heads && *heads != shape[1]) return "its scores are regrouped into other heads";
      heads = shape[1];
    }
    if (has_stack && heads) {
      if (!heads->is_number() || *heads == 0) return "the number of its heads is not known";
      for (const auto& [operand, scores] : path_.operands) {
        if (shape_of(scores).size() == 3 && operand->type.shape && shape_of(operand).size() == 3 &&
            shape_of(operand)[0] != 1) {
          return "its masks are partly stacked and partly split into heads";
        }
      }
    }
    const auto view_of = [&](const Value* value) {
      if (shape_of(value).size() == 4) return HeadView{};
      return HeadView{HeadLayout::Stacked, heads ? heads->number() : 0};
    };
    const HeadView factors = view_of(product_.output());
    path_.op.views = {factors, factors, view_of(root_.input(1))};
    path_.op.output_layout = view_of(root_.input(1)).layout;
    return std::nullopt;
  }

  Growth growth_of_scores() const {
    Growth worst =
        std::max(growth(leading_dims(product_.input(1)), leading_dims(product_.input(0))),
                 growth(leading_dims(root_.input(1)), leading_dims(root_.input(0))));
    for (const auto& [operand, scores] : path_.operands) {
      if (!operand->type.shape) return Growth::Usually;
      worst = std::max(worst, growth(shape_of(operand), shape_of(scores)));
    }
    return worst;
  }

  /// The scores have the queries' shape, but for the number of keys at the end.
  void read_shape_from_factors(Node& reader) {
    const std::int64_t rank = std::ssize(shape_of(product_.output()));
    const auto position = [&](std::int64_t axis) {
      return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const Shape& wanted = *reader.op().as<Shape>();
    const std::int64_t start = position(wanted.start);
    const std::int64_t end = position(wanted.end.value_or(rank));
    const auto add = [&](Operator op, std::vector<Value*> inputs) {
      return graph_.add_node({std::move(op), std::move(inputs), 1, reader.origins}, &reader)
          .output();
    };
    Value* sizes = add(Concat{}, {add(Shape{start, std::min(end, rank - 1)}, {product_.input(0)}),
                                  add(Shape{std::max(start, rank - 1), end}, {product_.input(1)})});
    sizes->origin = reader.output()->origin;
    graph_.replace_uses(reader.output(), sizes);
    graph_.erase_if_unread(reader.output());
  }

  Graph& graph_;
  Node& root_;
  ScorePath path_;
  const Node& product_;
  std::vector<Node*> shape_readers_;
};

void recognize(Graph& graph, PassRecord& record) {
  // Fusing a block erases none of these but its own.
  std::vector<Node*> roots;
  for (Node& node : graph.nodes()) {
    if (node.op().is<MatMul>() && node.output()->is_read() && find_score_path(node.input(0))) {
      roots.push_back(&node);
    }
  }
  for (Node* root : roots) {
    std::optional<ScorePath> path = find_score_path(root->input(0));
    const std::optional<Dims>& values = root->input(1)->type.shape;
    if (!path || !values || values->size() != shape_of(root->input(0)).size()) continue;
    const auto has_heads = [](const Node* node) {
      return shape_of(node->output()).size() == 3 || shape_of(node->output()).size() == 4;
    };
    if (!std::ranges::all_of(path->nodes, has_heads)) continue;
    const std::string name = to_string(*root);
    if (const auto objection = Block(graph, *root, *std::move(path)).fuse(record)) {
      record.declined.insert(formatted("{}: {}", name, *objection));
    } else {
      ++record.changes;
    }
  }
}

}  // namespace

Pass fuse_attention() {
  return {"fuse-attention",
          "Makes one node of attention's matrix products, scale, masks and Softmax.", recognize};
}

}  // namespace ingot
