#include "tests/random_graphs/builder.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/graph_text.h"
#include "ir/interpreter.h"
#include "ir/registry.h"

namespace ingot::test {
namespace {

constexpr std::int64_t kMaxElements = 2048;
constexpr std::int64_t kMaxSourceElements = 5120;
constexpr std::int64_t kMaxRank = 6;
constexpr float kMaxTameMagnitude = 200;

bool agree(const Dims& claimed, const Extents& actual, const std::map<std::string, Dim>& symbols) {
  return std::ranges::equal(claimed, actual, [&](const Dim& dim, std::int64_t size) {
    return !differ(dim.substitute(symbols), size);
  });
}

/// Whether a computed size is 0 in some run on empty data, and so copies another. Reshape's shape
/// rule takes a size that splits or merges such data's axes to stand for itself.
bool copies_by_accident(const Builder& b, const Node& reshape) {
  const std::optional<Dims> known = reshape.operands().contents(1);
  for (std::size_t run = 0; run < kRuns && known; ++run) {
    if (b.data(reshape.input(0))[run].tensor().size() > 0) continue;
    const Extents asked = to_vector<std::int64_t>(b.data(reshape.input(1))[run].tensor());
    const Extents& got = b.data(reshape.output())[run].tensor().shape();
    for (std::size_t axis = 0; axis < asked.size(); ++axis) {
      if (asked[axis] == 0 && got[axis] != 0 && (*known)[axis] != 0) return true;
    }
  }
  return false;
}

}  // namespace

void need(bool condition) {
  if (!condition) throw Misfit();
}

Builder::Builder(std::uint64_t seed, Graph::Role role)
    : Dice(seed), graph(role), prefix_(role == Graph::Role::Body ? formatted("b{}.", seed) : "") {}

Tensor Builder::random(const Extents& shape, Range range, ElementType type) {
  need(element_count(shape) <= kMaxSourceElements);
  Tensor tensor = Tensor::uninitialized(ElementType::F64, shape);
  const bool is_whole = !kFloats.contains(type);
  for (double& value : tensor.mutable_values<double>()) {
    value = is_whole ? std::floor(real(range.low, range.high + 1)) : real(range.low, range.high);
  }
  return convert(tensor, type);
}

Value* Builder::input(const Sizes& sizes, Range range, ElementType type, std::string_view ending) {
  const std::string name = formatted("x{}{}", graph.inputs().size(), ending);
  Dims dims;
  std::vector<std::string> labels;
  std::array<Extents, kRuns> shapes;
  for (const Size& size : sizes) {
    dims.push_back(size.is_dynamic ? input_symbol(name, dims.size()) : Dim(size.runs[0]));
    // Axes of one name are equal in both runs, so a pass may assume that they are.
    labels.push_back(size.is_dynamic ? formatted("size_{}_{}", size.runs[0], size.runs[1]) : "");
    for (std::size_t run = 0; run < kRuns; ++run) shapes[run].push_back(size.runs[run]);
  }
  // A body gets no new symbols: their names could be those of the graph around it.
  if (graph.role() == Graph::Role::Body) {
    need(shapes[0] == shapes[1]);
    return constant(random(shapes[0], range, type));
  }
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    for (std::size_t run = 0; run < kRuns && sizes[axis].is_dynamic; ++run) {
      symbols_[run][*dims[axis].symbol_name()] = shapes[run][axis];
    }
  }
  const std::array<Datum, kRuns> data{random(shapes[0], range, type),
                                      random(shapes[1], range, type)};
  Value* value = graph.add_input(name, {type, dims}, std::nullopt, labels);
  value->origin.tensor = name;
  data_[value] = data;
  return value;
}

Value* Builder::input(Type type, const std::array<Datum, kRuns>& data) {
  const std::string name = formatted("{}x{}", prefix_, graph.inputs().size());
  Value* value = graph.add_input(name, std::move(type));
  value->origin.tensor = name;
  data_[value] = data;
  return value;
}

Value* Builder::constant(const Tensor& tensor) {
  Value* value = graph.add_constant(tensor, formatted("{}c{}", prefix_, graph.value_id_limit()));
  data_[value] = {tensor, tensor};
  return value;
}

Value* Builder::filled(const Extents& shape, double value, ElementType type) {
  return constant(convert(Tensor::of(shape, std::vector(element_count(shape), value)), type));
}

Value* Builder::weights(const Extents& shape, Range range, ElementType type) {
  const std::tuple key(shape, range.low, range.high, type);
  const auto earlier = weights_.find(key);
  if (earlier != weights_.end() && chance(0.4)) {
    return chance(0.7) ? earlier->second : constant(earlier->second->constant()->clone());
  }
  return weights_.emplace(key, constant(random(shape, range, type)))->second;
}

Value* Builder::op(std::string_view name, Values inputs, Attributes attributes) {
  return op(name, std::move(inputs), std::move(attributes), 1)[0];
}

Values Builder::op(std::string_view name, Values inputs, Attributes attributes,
                   std::size_t outputs) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  return add({Registry::builtin().make(name, std::move(attributes)), std::move(inputs), outputs});
}

/// Runs the node in a graph of its own, so that one that fails leaves no trace.
std::array<std::vector<Datum>, kRuns> Builder::try_out(const NodeSpec& spec) const {
  Graph trial(graph.role());
  NodeSpec copy{spec.op, spec.inputs, spec.output_count};
  for (const Graph& body : spec.bodies) copy.bodies.push_back(body.clone());
  std::array<std::vector<const Datum*>, kRuns> arguments;
  for (Value*& input : copy.inputs) {
    for (std::size_t run = 0; run < kRuns; ++run) {
      arguments[run].push_back(input != nullptr ? &data(input)[run] : nullptr);
    }
    if (input == nullptr) continue;
    input = input->constant() != nullptr ? trial.add_constant(*input->constant())
                                         : trial.add_input("", input->type);
  }
  try {
    const Node& node = trial.add_node(std::move(copy));
    return {evaluate_node(node, arguments[0]), evaluate_node(node, arguments[1])};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    throw Misfit();
  }
}

Values Builder::add(NodeSpec spec) {
  spec.origins = {formatted("{}n{}", prefix_, graph.value_id_limit())};
  const std::array<std::vector<Datum>, kRuns> results = try_out(spec);
  for (std::size_t i = 0; i < spec.output_count; ++i) {
    const Tensor& first = results[0][i].tensor();
    const Tensor& second = results[1][i].tensor();
    need(first.rank() == second.rank() && first.rank() <= kMaxRank &&
         std::max(first.size(), second.size()) <= kMaxElements);
  }
  const Node& node = graph.add_node(std::move(spec));
  for (std::size_t i = 0; i < node.output_count(); ++i) {
    Value* output = node.output(i);
    output->origin.tensor = formatted("{}t{}", prefix_, output->id());
    data_[output] = {results[0][i], results[1][i]};
    need(node.op().name() != "Reshape" || !copies_by_accident(*this, node));
    check_type(output);
    if (is_tame(output)) tame_values_.push_back(output);
  }
  return node.outputs();
}

/// Passes trust types, so a wrong one is a fault even before any pass acts on it.
void Builder::check_type(const Value* value) const {
  const Type& type = value->type;
  for (std::size_t run = 0; run < kRuns; ++run) {
    const Tensor& tensor = data(value)[run].tensor();
    if ((type.shape && !agree(*type.shape, tensor.shape(), symbols_[run])) ||
        (type.contents && !agree(*type.contents, to_vector<std::int64_t>(tensor), symbols_[run]))) {
      internal_fault("the last node's type {} does not describe its result {}:\n{}", type, tensor,
                     to_text(graph));
    }
  }
}

Sizes Builder::sizes(const Value* value) const {
  Sizes result;
  for (std::int64_t axis = 0; axis < rank(value); ++axis) {
    const std::int64_t first = data(value)[0].tensor().shape()[axis];
    const std::int64_t second = data(value)[1].tensor().shape()[axis];
    const bool is_fixed =
        first == second && value->type.shape && (*value->type.shape)[axis].is_number();
    result.push_back(is_fixed ? Size(first) : Size(first, second));
  }
  return result;
}

std::int64_t Builder::size(const Value* value, std::int64_t axis) const {
  need(axis >= -rank(value) && axis < rank(value));
  const Size found = sizes(value)[normalize_axis(axis, rank(value))];
  need(found.runs[0] == found.runs[1]);
  return found.runs[0];
}

bool Builder::is_tame(const Value* value) const {
  return value->type.element == ElementType::F32 &&
         std::ranges::all_of(data(value), [](const Datum& datum) {
           return std::ranges::all_of(datum.tensor().values<float>(),
                                      [](float x) { return std::abs(x) <= kMaxTameMagnitude; });
         });
}

}  // namespace ingot::test
