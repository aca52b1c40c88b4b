#include "importer/samples/rows/independence.h"

#include "importer/samples/rows/facts.h"
#include "ir/convert.h"
#include "ir/inference.h"
#include "ir/interpreter.h"
#include "ir/ops/indexing/slice.h"

namespace ingot {
namespace rows {
namespace {

constexpr const char* kRowsSymbol = "rows";
/// Enough for the shapes, scales and axes that later types depend on.
constexpr std::int64_t kMostFoldedElements = 64;
/// Enough for masks and their indices, and for the few nodes that make them.
constexpr std::int64_t kMostProbedElements = std::int64_t{1} << 22;
constexpr int kLongestProbe = 64;

/// The type with a number in place of the free number of rows.
Type with_rows(Type type, std::int64_t rows) {
  for (std::optional<Dims>* dims : {&type.shape, &type.contents}) {
    if (!*dims) continue;
    for (Dim& dim : **dims) dim = dim.substitute({{kRowsSymbol, rows}});
  }
  return type;
}

bool is_at_most(const Type& type, std::int64_t elements) {
  const std::optional<Extents> shape = type.extents();
  return shape && element_count(*shape) <= elements;
}

constexpr std::size_t kSliceEnds = 2;

/// TensorFlow's exporter writes a billion for "to the end", and no array has as many rows.
Fact with_open_ends(const Fact& ends) {
  constexpr std::int64_t kBillion = 1'000'000'000;
  if (!ends.value) return ends;
  Extents numbers = to_vector<std::int64_t>(*ends.value);
  std::ranges::replace(numbers, kBillion, INT32_MAX);
  const Tensor opened = convert(Tensor::vector(numbers), ends.value->type());
  return {.type = Type::of(opened), .value = opened};
}

bool is_opaque(const Node& node) {
  const auto holds_one = [](const Graph& body) {
    return std::ranges::any_of(body.nodes(), is_opaque);
  };
  return node.op().has(Trait::Opaque) || std::ranges::any_of(node.bodies, holds_one);
}

/// The node's outputs, if `value_of` gives all of its inputs. Otherwise none.
std::vector<Datum> evaluate(const Node& node,
                            const std::function<std::optional<Tensor>(const Value&)>& value_of) {
  if (!node.bodies.empty()) return {};
  std::list<Datum> data;
  std::vector<const Datum*> inputs;
  for (const Value* input : node.inputs()) {
    const std::optional<Tensor> value = input != nullptr ? value_of(*input) : std::nullopt;
    if (input != nullptr && !value) return {};
    inputs.push_back(value ? &data.emplace_back(*value) : nullptr);
  }
  return evaluate_node(node, inputs);
}

/// Visits the nodes of one graph in order.
class Walk {
 public:
  Walk(const Graph& graph, Dim rows, std::int64_t& row_bytes)
      : graph_(graph),
        rows_(std::move(rows)),
        row_bytes_(row_bytes),
        facts_(graph.value_id_limit()) {}

  Facts follow(Facts inputs) {
    for (const Value* constant : graph_.constants()) {
      facts_[constant->id()] = {.type = constant->type, .value = *constant->constant()};
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      record(*graph_.inputs().at(i).value, std::move(inputs[i]));
    }
    for (const Node& node : graph_.nodes()) {
      Facts outputs = judge(step_of(node));
      for (std::size_t i = 0; i < node.output_count(); ++i) {
        record(*node.output(i), std::move(outputs[i]));
      }
    }
    Facts outputs;
    for (const GraphOutput& output : graph_.outputs()) {
      outputs.push_back(facts_[output.value->id()]);
    }
    return outputs;
  }

 private:
  Step step_of(const Node& node) {
    std::vector<const Fact*> inputs;
    std::vector<Operand> operands;
    for (const Value* input : node.inputs()) {
      const Fact* fact = inputs.emplace_back(input != nullptr ? &facts_[input->id()] : nullptr);
      if (fact != nullptr && node.op().is<Slice>() && operands.size() == kSliceEnds) {
        fact = &opened_ends_.emplace_back(with_open_ends(*fact));
      }
      Operand& operand = operands.emplace_back();
      if (fact != nullptr) operand = {&fact->type, fact->value ? &*fact->value : nullptr};
    }
    return {node,
            std::move(inputs),
            Operands(operands, node.output_count()),
            infer_node(node, operands),
            rows_,
            [this, &node](std::size_t slot) { return probe(*node.input(slot), kLongestProbe); },
            [this, &node](std::size_t body, Facts given) {
              return Walk(node.bodies.at(body), rows_, row_bytes_).follow(std::move(given));
            }};
  }

  Facts judge(const Step& step) const {
    const auto all_are = [&](Kind kind) {
      return std::ranges::all_of(step.inputs, [&](const Fact* input) {
        return input == nullptr || input->kind == Kind::Shared || input->kind == kind;
      });
    };
    if (is_opaque(step.node)) return step.all_joined();
    if (all_are(Kind::Shared)) return shared_outputs(step);
    if (!step.node.bodies.empty()) return follow_control(step);
    const bool has_contents =
        std::ranges::all_of(step.out, [](const Type& type) { return type.contents.has_value(); });
    if (has_contents && (all_are(Kind::Counted) || step.node.op().has(Trait::ReadsShapeOnly))) {
      return counted_outputs(step);
    }
    return follow_operator(step);
  }

  Facts shared_outputs(const Step& step) const {
    const auto is_small = [](const Type& type) { return is_at_most(type, kMostFoldedElements); };
    std::vector<Datum> values;
    if (std::ranges::all_of(step.out, is_small)) {
      values = evaluate(step.node, [&](const Value& input) { return facts_[input.id()].value; });
    }
    Facts facts;
    for (const Type& type : step.out) {
      facts.push_back({.type = type});
      if (!values.empty()) facts.back().value = values[facts.size() - 1].tensor().owned();
    }
    return facts;
  }

  static Facts counted_outputs(const Step& step) {
    Facts facts;
    for (const Type& type : step.out) {
      facts.push_back({.kind = Kind::Counted,
                       .type = type,
                       .obstacle = formatted("{} gives the number of rows", step.node)});
    }
    return facts;
  }

  void record(const Value& value, Fact fact) {
    if (std::optional<Tensor> known = fact.type.known_tensor()) {
      fact = {.type = fact.type, .value = std::move(known)};
    }
    if (const auto shape = fact.has_parts() ? with_rows(fact.type, 1).extents() : std::nullopt) {
      row_bytes_ = std::max<std::int64_t>(row_bytes_, byte_size(fact.type.element, *shape));
    }
    facts_[value.id()] = std::move(fact);
  }

  std::optional<Tensor> probe(const Value& value, int depth) {
    const Fact& fact = facts_[value.id()];
    if (fact.value) return fact.value;
    if (fact.kind == Kind::Rows || fact.kind == Kind::Joined) return std::nullopt;
    const Type type = with_rows(fact.type, kProbedRows);
    if (fact.kind == Kind::Counted) return type.known_tensor();
    const auto [entry, is_new] = probed_.try_emplace(value.id());
    const Node* node = value.producer();
    if (is_new && node != nullptr && depth > 0 && is_at_most(type, kMostProbedElements)) {
      const std::vector<Datum> outputs =
          evaluate(*node, [&](const Value& input) { return probe(input, depth - 1); });
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (node->output(i) == &value) entry->second = outputs[i].tensor().owned();
      }
    }
    return entry->second;
  }

  const Graph& graph_;
  Dim rows_;
  std::int64_t& row_bytes_;
  /// Both by the value's id.
  Facts facts_;
  std::map<std::size_t, std::optional<Tensor>> probed_;
  std::list<Fact> opened_ends_;
};

Fact input_fact(const GraphInput& input, const RowQuestion& question, const Dim& rows) {
  const auto shape = question.shapes.find(input.name);
  if (shape == question.shapes.end()) {
    const std::optional<Tensor>& value = input.default_value;
    return {.type = value ? Type::of(*value) : input.value->type, .value = value};
  }
  Fact fact{.type = input.value->type};
  fact.type.shape = to_dims(shape->second);
  if (question.cut.contains(input.name)) {
    fact.kind = Kind::Rows;
    fact.type.shape->front() = rows;
  }
  return fact;
}

RowAnswer answer(const Graph& graph, const RowQuestion& question) {
  const Dim rows = question.fixed_rows ? Dim(*question.fixed_rows) : Dim::symbol(kRowsSymbol);
  Facts inputs;
  for (const GraphInput& input : graph.inputs()) {
    inputs.push_back(input_fact(input, question, rows));
  }
  RowAnswer found;
  for (const Fact& output : Walk(graph, rows, found.row_bytes).follow(std::move(inputs))) {
    if (found.is_shown()) found.obstacle = output.obstacle;
    found.outputs.push_back(output.has_parts() ? std::optional(output.place) : std::nullopt);
  }
  return found;
}

}  // namespace
}  // namespace rows

RowAnswer follow_rows(const Graph& graph, const RowQuestion& question) {
  try {
    return rows::answer(graph, question);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::Unsupported) throw;
    return {.obstacle = error.what(), .is_refused = true};
  }
}

}  // namespace ingot
