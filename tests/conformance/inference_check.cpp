#include "tests/conformance/inference_check.h"

#include "ir/convert.h"
#include "ir/inference.h"

namespace ingot::test {
namespace {

enum class Knowledge { Values, Shapes, Ranks, Elements };
using Symbols = std::map<std::string, Dim>;

void restrict_input(Graph& graph, const GraphInput& input, const Datum& datum, Knowledge knowledge,
                    Symbols& symbols) {
  if (!input.value->type.is_tensor()) return;
  const Tensor& tensor = datum.tensor();
  Type& type = input.value->type;
  type = Type::of(tensor);
  if (knowledge == Knowledge::Values) graph.replace_uses(input.value, graph.add_constant(tensor));
  if (knowledge == Knowledge::Elements) type.shape.reset();
  for (std::int64_t axis = 0; knowledge == Knowledge::Ranks && axis < tensor.rank(); ++axis) {
    const Dim symbol = input_symbol(input.name, axis);
    (*type.shape)[axis] = symbol;
    symbols[*symbol.symbol_name()] = tensor.shape()[axis];
  }
}

bool holds(Type type, const Symbols& symbols, const Datum& result) {
  if (type.shape) {
    for (Dim& dim : *type.shape) dim = dim.substitute(symbols);
  }
  if (!type.admits(result)) return false;
  return !type.contents ||
         std::ranges::equal(*type.contents, to_vector<std::int64_t>(result.tensor()),
                            [&](const Dim& dim, std::int64_t number) {
                              return !differ(dim.substitute(symbols), number);
                            });
}

}  // namespace

testing::AssertionResult inference_is_sound(const Graph& graph, const DataSet& set) {
  const std::vector<Datum> inputs = in_input_order(set.inputs, graph);
  for (const auto& [knowledge, known] :
       {std::pair(Knowledge::Values, "values"), std::pair(Knowledge::Shapes, "shapes"),
        std::pair(Knowledge::Ranks, "ranks"), std::pair(Knowledge::Elements, "element types")}) {
    Graph copy = graph.clone();
    Symbols symbols;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      restrict_input(copy, copy.inputs()[i], inputs[i], knowledge, symbols);
    }
    try {
      refresh_types(copy);
    } catch (const Error& error) {
      return testing::AssertionFailure() << "knowing the inputs' " << known << ": " << error.what();
    }
    for (std::size_t i = 0; i < set.outputs.size(); ++i) {
      const Type& type = copy.outputs()[i].value->type;
      if (holds(type, symbols, set.outputs[i])) continue;
      return testing::AssertionFailure()
             << formatted("knowing the inputs' {}, output {} is inferred as {}, but is {}", known,
                          i, type, set.outputs[i]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ingot::test
