// The one graph type, from import to execution.
//
// Nodes stand in an order in which they can run, and every value has a type. A subgraph is closed:
// what it reads from outside arrives through trailing inputs, which its node lists as well. So the
// uses of a value are all of its readers.
#pragma once

#include <list>
#include <set>

#include "ir/operator.h"

namespace ingot {

class Graph;
class Node;

/// Ties a value to a tensor of the user's model: the value is that tensor, with channel c of axis 1
/// multiplied by `channel_scale[c]`, then transposed by `permutation`. Empty lists do nothing.
struct ValueOrigin {
  std::string tensor;  ///< Empty if the value has no counterpart.
  Permutation permutation;
  std::vector<float> channel_scale;
};

struct Use {
  Node* node;
  std::size_t slot;
  bool operator<(const Use& other) const;
};

class Value {
 public:
  Type type;
  ValueOrigin origin;

  /// Unique in its graph and below `Graph::value_id_limit()`.
  std::size_t id() const { return id_; }

  /// Null for an input or a constant.
  Node* producer() const { return producer_; }

  /// Null unless the value is a constant. Constants never change.
  const Tensor* constant() const { return constant_ ? &*constant_ : nullptr; }

  const std::set<Use>& uses() const { return uses_; }
  bool is_graph_output() const { return output_uses_ > 0; }
  bool is_read() const { return !uses_.empty() || is_graph_output(); }

  /// The node that reads this value, if it does so once and nothing else does.
  Node* sole_reader() const;

 private:
  friend class Graph;

  std::size_t id_ = 0;
  Node* producer_ = nullptr;
  std::optional<Tensor> constant_;
  std::set<Use> uses_;
  std::size_t output_uses_ = 0;
};

struct GraphInput {
  std::string name;
  Value* value;
  /// Used where a run leaves the input out.
  std::optional<Tensor> default_value;
  /// What the user calls each dimension. Equal labels do not promise equal sizes.
  std::vector<std::string> dim_labels;

  /// Empty if the axis has none.
  const std::string& label(std::size_t axis) const;
};

/// The symbol for a dynamic dimension of one of the model's inputs.
Dim input_symbol(const std::string& input, std::size_t axis);

struct GraphOutput {
  std::string name;
  Value* value;
};

struct NodeSpec;

/// Pointers to values and nodes stay valid until those are erased, even if the graph is moved.
class Graph {
 public:
  /// A body tolerates nodes whose shapes do not fit, because it may never run.
  enum class Role { Main, Body };

  explicit Graph(Role role = Role::Main);
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  /// A deep copy that shares the elements of constants.
  Graph clone() const;

  /// Computes the same for inputs that raise BrokenAssumption here. Null if there are none. It has
  /// the same inputs and outputs, so a change to those drops it.
  std::unique_ptr<Graph> fallback;

  Role role() const { return role_; }
  const std::vector<GraphInput>& inputs() const { return inputs_; }
  const std::vector<GraphOutput>& outputs() const { return outputs_; }
  const std::list<Node>& nodes() const { return nodes_; }
  std::list<Node>& nodes() { return nodes_; }
  std::size_t value_id_limit() const { return next_value_id_; }

  /// In the order in which they were added.
  std::vector<Value*> constants() const;

  Value* add_input(std::string name, Type type, std::optional<Tensor> default_value = std::nullopt,
                   std::vector<std::string> dim_labels = {});
  /// The caller sees to the nodes that read it.
  void retype_input(std::size_t index, Type type, std::vector<std::string> dim_labels);
  Value* add_constant(const Tensor& tensor, std::string origin = {});
  void add_output(std::string name, Value* value);

  /// Infers the node's outputs and inserts it in front of `before`, or at the end. If that raises
  /// an error, the graph is unchanged.
  Node& add_node(NodeSpec spec, const Node* before = nullptr);

  /// Appends a node with one output.
  Value* add(Operator op, std::vector<Value*> inputs);

  /// These do not infer types again, so the new value must compute the same as the old one.
  void set_input(Node& node, std::size_t slot, Value* value);
  void set_output(std::size_t index, Value* value);
  void replace_uses(Value* old_value, Value* new_value);

  /// Where a node stands in `nodes()`.
  static std::list<Node>::iterator position_of(const Node& node);
  void move_before(const Node& node, const Node* before);

  /// Nothing may read what these remove.
  void remove_input(std::size_t index);
  void remove_last_output(Node& node);

  /// Erases the value's producer, or the constant, if nothing reads it, and so on upwards. Calls
  /// `on_erase` before each node goes.
  void erase_if_unread(Value* value, const std::function<void(const Node&)>& on_erase = {});

 private:
  std::unique_ptr<Value> make_value(Type type);

  Role role_;
  std::vector<GraphInput> inputs_;
  std::vector<GraphOutput> outputs_;
  std::list<Node> nodes_;
  std::map<std::size_t, std::unique_ptr<Value>> sources_;  ///< Inputs and constants, by id.
  std::size_t next_value_id_ = 0;
  std::size_t next_node_id_ = 0;
};

struct NodeSpec {
  Operator op;
  std::vector<Value*> inputs;  ///< Null for an omitted input.
  std::size_t output_count = 1;
  std::vector<std::string> origins;
  std::vector<Graph> bodies;
};

class Node {
 public:
  explicit Node(NodeSpec spec);

  /// The names of the user's ONNX nodes whose work this node does.
  std::vector<std::string> origins;
  std::vector<Graph> bodies;

  /// Unique in its graph, and larger for a node added later.
  std::size_t id() const { return id_; }
  const Operator& op() const { return op_; }
  const std::vector<Value*>& inputs() const { return inputs_; }

  /// Null for an omitted input.
  Value* input(std::size_t slot) const { return slot < inputs_.size() ? inputs_[slot] : nullptr; }

  /// For a node that moves, selects or maps elements, the leading inputs that hold them: all if
  /// they are variadic or the node is elementwise, and otherwise input 0.
  std::span<Value* const> data_inputs() const;

  std::size_t output_count() const { return outputs_.size(); }
  Value* output(std::size_t index = 0) const { return outputs_.at(index).get(); }
  std::vector<Value*> outputs() const;

  /// The first origin, or else the original tensor behind its first output.
  std::string name() const;

  /// The inputs' types and constant values, without access to the bodies.
  Operands operands() const;

  /// What adds a node just like this one.
  NodeSpec spec() const;

 private:
  friend class Graph;

  std::size_t id_ = 0;
  Operator op_;
  std::vector<Value*> inputs_;
  std::vector<std::unique_ptr<Value>> outputs_;
  std::list<Node>::iterator position_;
};

/// As in "node 'conv1' (Conv)", for messages.
std::string to_string(const Node& node);

/// A graph and what is stored beside it.
struct Model {
  Graph graph;
  /// The source's metadata, and under keys that start with "ingot." how the model was made.
  std::map<std::string, std::string> metadata;
};

/// Calls `visit` for every node, those of subgraphs right after their own node.
void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit);
bool any_node(const Graph& graph, const std::function<bool(const Node&)>& holds);

std::size_t count_nodes(const Graph& graph);

}  // namespace ingot
