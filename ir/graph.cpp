#include "ir/graph.h"

#include "base/limits.h"
#include "ir/inference.h"

namespace ingot {

bool Use::operator<(const Use& other) const {
  return std::pair(node->id(), slot) < std::pair(other.node->id(), other.slot);
}

const std::string& GraphInput::label(std::size_t axis) const {
  static const std::string none;
  return axis < dim_labels.size() ? dim_labels[axis] : none;
}

Dim input_symbol(const std::string& input, std::size_t axis) {
  return Dim::symbol(formatted("{}.{}", input, axis));
}

Node* Value::sole_reader() const {
  return uses_.size() == 1 && !is_graph_output() ? uses_.begin()->node : nullptr;
}

Node::Node(NodeSpec spec)
    : origins(std::move(spec.origins)),
      bodies(std::move(spec.bodies)),
      op_(std::move(spec.op)),
      inputs_(std::move(spec.inputs)) {
  while (!inputs_.empty() && inputs_.back() == nullptr && bodies.empty()) inputs_.pop_back();
}

std::span<Value* const> Node::data_inputs() const {
  const bool all = op_.has(Trait::Elementwise) || op_.signature().inputs.is_variadic();
  return std::span(inputs_).first(all || inputs_.empty() ? inputs_.size() : 1);
}

std::vector<Value*> Node::outputs() const {
  std::vector<Value*> values;
  values.reserve(outputs_.size());
  for (const auto& output : outputs_) values.push_back(output.get());
  return values;
}

std::string Node::name() const {
  if (!origins.empty()) return origins.front();
  return outputs_.empty() ? std::string() : output()->origin.tensor;
}

Operands Node::operands() const { return {operands_of(inputs_), output_count()}; }

NodeSpec Node::spec() const {
  NodeSpec spec{op_, inputs_, output_count(), origins};
  for (const Graph& body : bodies) spec.bodies.push_back(body.clone());
  return spec;
}

std::string to_string(const Node& node) {
  const std::string name = node.name();
  if (name.empty()) return formatted("a {} node", printable(node.op().name()));
  return formatted("node {} ({})", quote(name), printable(node.op().name()));
}

Graph::Graph(Role role) : role_(role) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

Graph Graph::clone() const {
  Graph copy(role_);
  std::vector<Value*> twins(value_id_limit());
  const auto pair_up = [&](const Value* value, Value* twin) {
    twin->origin = value->origin;
    twins[value->id()] = twin;
  };
  for (const GraphInput& input : inputs_) {
    pair_up(input.value,
            copy.add_input(input.name, input.value->type, input.default_value, input.dim_labels));
  }
  for (const Value* value : constants()) pair_up(value, copy.add_constant(*value->constant()));
  for (const Node& node : nodes_) {
    NodeSpec spec = node.spec();
    for (Value*& input : spec.inputs) input = input == nullptr ? nullptr : twins[input->id()];
    const Node& twin = copy.add_node(std::move(spec));
    for (std::size_t i = 0; i < node.output_count(); ++i) pair_up(node.output(i), twin.output(i));
  }
  for (const GraphOutput& output : outputs_)
    copy.add_output(output.name, twins[output.value->id()]);
  if (fallback) copy.fallback = std::make_unique<Graph>(fallback->clone());
  return copy;
}

std::vector<Value*> Graph::constants() const {
  std::vector<Value*> values;
  for (const auto& [id, value] : sources_) {
    if (value->constant_) values.push_back(value.get());
  }
  return values;
}

std::unique_ptr<Value> Graph::make_value(Type type) {
  if (type.shape) require_supported_rank(type.shape->size());
  auto value = std::make_unique<Value>();
  value->type = std::move(type);
  value->id_ = next_value_id_++;
  return value;
}

Value* Graph::add_input(std::string name, Type type, std::optional<Tensor> default_value,
                        std::vector<std::string> dim_labels) {
  fallback.reset();
  std::unique_ptr<Value> owner = make_value(std::move(type));
  Value* value = owner.get();
  value->origin.tensor = name;
  sources_.emplace(value->id_, std::move(owner));
  inputs_.push_back({std::move(name), value, std::move(default_value), std::move(dim_labels)});
  return value;
}

void Graph::retype_input(std::size_t index, Type type, std::vector<std::string> dim_labels) {
  fallback.reset();
  inputs_.at(index).value->type = std::move(type);
  inputs_[index].dim_labels = std::move(dim_labels);
}

Value* Graph::add_constant(const Tensor& tensor, std::string origin) {
  std::unique_ptr<Value> owner = make_value(Type::of(tensor));
  Value* value = owner.get();
  value->constant_ = tensor.owned();
  value->origin.tensor = std::move(origin);
  sources_.emplace(value->id_, std::move(owner));
  return value;
}

void Graph::add_output(std::string name, Value* value) {
  fallback.reset();
  ++value->output_uses_;
  outputs_.push_back({std::move(name), value});
}

Node& Graph::add_node(NodeSpec spec, const Node* before) {
  const std::size_t output_count = spec.output_count;
  std::list<Node> pending;
  Node& node = pending.emplace_back(std::move(spec));
  for (Type& type : infer_and_type_bodies(node, output_count, role_)) {
    node.outputs_.push_back(make_value(std::move(type)));
    node.outputs_.back()->producer_ = &node;
  }
  node.id_ = next_node_id_++;
  node.position_ = pending.begin();
  for (std::size_t slot = 0; slot < node.inputs_.size(); ++slot) {
    if (Value* input = node.inputs_[slot]) input->uses_.insert({&node, slot});
  }
  nodes_.splice(before == nullptr ? nodes_.end() : before->position_, pending);
  return node;
}

Value* Graph::add(Operator op, std::vector<Value*> inputs) {
  return add_node({std::move(op), std::move(inputs)}).output();
}

void Graph::set_input(Node& node, std::size_t slot, Value* value) {
  if (Value* old_value = node.inputs_.at(slot)) old_value->uses_.erase({&node, slot});
  node.inputs_[slot] = value;
  if (value != nullptr) value->uses_.insert({&node, slot});
}

void Graph::set_output(std::size_t index, Value* value) {
  --outputs_.at(index).value->output_uses_;
  outputs_[index].value = value;
  ++value->output_uses_;
}

void Graph::replace_uses(Value* old_value, Value* new_value) {
  if (old_value == new_value) return;
  while (!old_value->uses_.empty()) {
    const Use use = *old_value->uses_.begin();
    set_input(*use.node, use.slot, new_value);
  }
  for (std::size_t index = 0; old_value->is_graph_output(); ++index) {
    if (outputs_[index].value == old_value) set_output(index, new_value);
  }
}

std::list<Node>::iterator Graph::position_of(const Node& node) { return node.position_; }

void Graph::move_before(const Node& node, const Node* before) {
  nodes_.splice(before == nullptr ? nodes_.end() : before->position_, nodes_, node.position_);
}

void Graph::remove_input(std::size_t index) {
  const GraphInput& input = inputs_.at(index);
  if (input.value->is_read()) internal_fault("the input {} is still read", quote(input.name));
  fallback.reset();
  sources_.erase(input.value->id());
  inputs_.erase(inputs_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Graph::remove_last_output(Node& node) {
  if (node.outputs_.back()->is_read()) internal_fault("an output of {} is still read", node);
  node.outputs_.pop_back();
}

void Graph::erase_if_unread(Value* value, const std::function<void(const Node&)>& on_erase) {
  const auto is_dead = [](const Value* candidate) {
    const Node* producer = candidate->producer_;
    if (producer == nullptr) return candidate->constant_ && !candidate->is_read();
    return std::ranges::none_of(producer->outputs_, &Value::is_read);
  };
  // A value enters the list when it dies, and that happens once.
  std::vector<Value*> dead;
  if (is_dead(value)) dead.push_back(value);
  while (!dead.empty()) {
    const Value* next = dead.back();
    dead.pop_back();
    Node* node = next->producer_;
    if (node == nullptr) {
      sources_.erase(next->id());
      continue;
    }
    if (on_erase) on_erase(*node);
    for (std::size_t slot = 0; slot < node->inputs_.size(); ++slot) {
      Value* input = node->inputs_[slot];
      set_input(*node, slot, nullptr);
      if (input != nullptr && is_dead(input)) dead.push_back(input);
    }
    nodes_.erase(node->position_);
  }
}

bool any_node(const Graph& graph, const std::function<bool(const Node&)>& holds) {
  bool found = false;
  for_each_node(graph, [&](const Node& node) { found = found || holds(node); });
  return found;
}

void for_each_node(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const Node& node : graph.nodes()) {
    visit(node);
    for (const Graph& body : node.bodies) for_each_node(body, visit);
  }
}

std::size_t count_nodes(const Graph& graph) {
  std::size_t count = 0;
  for_each_node(graph, [&](const Node& /*node*/) { ++count; });
  return count;
}

}  // namespace ingot
