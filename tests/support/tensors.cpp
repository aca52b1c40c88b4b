#include "tests/support/tensors.h"

#include <cmath>
#include <random>

#include "ir/convert.h"
#include "ir/interpreter.h"

namespace ingot::test {
namespace {

/// Long doubles hold every 64-bit integer exactly.
std::vector<long double> exact_values(const Tensor& tensor) {
  const auto widen = [](const auto& values) {
    return std::vector<long double>(values.begin(), values.end());
  };
  if (tensor.type() == ElementType::I64) return widen(tensor.values<std::int64_t>());
  if (tensor.type() == ElementType::U64) return widen(tensor.values<std::uint64_t>());
  return widen(to_vector<double>(tensor));
}

testing::AssertionResult tensors_close(const Tensor& actual, const Tensor& expected,
                                       Tolerance tolerance) {
  if (actual.type() != expected.type() || actual.shape() != expected.shape()) {
    return testing::AssertionFailure() << formatted("got {}, expected {}", actual, expected);
  }
  if (actual == expected) return testing::AssertionSuccess();
  const bool is_float = (kFloats | kTinyFloats).contains(expected.type());
  const std::vector<long double> got = exact_values(actual);
  const std::vector<long double> wanted = exact_values(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const long double allowed =
        tolerance.absolute + (is_float ? tolerance.relative * std::abs(wanted[i]) : 0);
    if (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= allowed) continue;
    return testing::AssertionFailure()
           << formatted("element {} of {} is {}, expected {}", i, actual,
                        static_cast<double>(got[i]), static_cast<double>(wanted[i]));
  }
  return testing::AssertionSuccess();
}

}  // namespace

Tensor random_tensor(Extents shape, unsigned seed, double low, double high, ElementType type) {
  std::mt19937 generator(seed);
  const bool is_float = kFloats.contains(type);
  std::uniform_real_distribution<double> uniform(low, is_float ? high : high + 1);
  Tensor tensor = Tensor::uninitialized(ElementType::F64, std::move(shape));
  for (double& value : tensor.mutable_values<double>()) {
    value = is_float ? uniform(generator) : std::floor(uniform(generator));
  }
  return convert(tensor, type);
}

testing::AssertionResult is_close(const Datum& actual, const Datum& expected, Tolerance tolerance) {
  if (actual.is_tensor() && expected.is_tensor()) {
    return tensors_close(actual.tensor(), expected.tensor(), tolerance);
  }
  if (to_string(actual) != to_string(expected)) {
    return testing::AssertionFailure() << formatted("got {}, expected {}", actual, expected);
  }
  for (std::size_t i = 0; actual.is_sequence() && i < actual.sequence().items.size(); ++i) {
    auto result =
        tensors_close(actual.sequence().items[i], expected.sequence().items[i], tolerance);
    if (!result) return result << " in item " << i;
  }
  return testing::AssertionSuccess();
}

std::vector<Datum> evaluate_all(const Operator& op, const std::vector<Tensor>& inputs,
                                std::size_t output_count) {
  Graph graph;
  std::vector<Value*> values;
  for (const Tensor& input : inputs) {
    values.push_back(input.type() == ElementType::Undefined ? nullptr : graph.add_constant(input));
  }
  for (Value* output : graph.add_node({op, values, output_count}).outputs()) {
    graph.add_output("", output);
  }
  return interpret(graph, {});
}

Tensor evaluate(const Operator& op, const std::vector<Tensor>& inputs) {
  return evaluate_all(op, inputs, 1).front().tensor();
}

testing::AssertionResult raises(ErrorKind kind, std::string_view part,
                                const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(part) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "another error was raised: " << error.what();
  }
  return testing::AssertionFailure() << "no error was raised";
}

}  // namespace ingot::test
