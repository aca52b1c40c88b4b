// docs/testing.md tells how to run more graphs, or one alone.
#include <iostream>

#include "tests/random_graphs/routes.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

Tally check_seed(std::uint64_t seed) {
  Tally tally;
  try {
    if (const auto fault = find_fault(random_graph(seed), tally)) {
      ADD_FAILURE() << "seed " << seed << ", " << *fault;
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << "seed " << seed << ", while building: " << error.what();
  }
  return tally;
}

TEST(RandomGraphs, KeepTheirResults) {
  const std::uint64_t first = setting("INGOT_FIRST_SEED", 0);
  const std::uint64_t count = setting("INGOT_GRAPHS", 400);
  const bool prints_seeds = setting("INGOT_PRINT_SEEDS", 0) != 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    if (prints_seeds) std::cerr << "seed " << seed << '\n';
    check_seed(seed);
  }
}

TEST(RandomGraphs, MakeEveryPassFire) {
  constexpr std::uint64_t kMaxGraphs = 1000;
  std::set<std::string> idle;
  for (const PassDescription& pass : describe_passes()) idle.emplace(pass.name);
  for (std::uint64_t seed = 0; seed < kMaxGraphs && !idle.empty(); ++seed) {
    for (const std::string& name : check_seed(seed).fired) idle.erase(name);
  }
  EXPECT_TRUE(idle.empty()) << "no motif reaches " << join({idle.begin(), idle.end()});
}

TEST(RandomGraphs, ABodyBindsNoSymbolOfTheGraphAroundIt) {
  Builder outer(0);
  const Value* x = outer.input({Size(1, 1)});
  Builder body(0, Graph::Role::Body);
  body.input({Size(3, 3)});
  Value* captured = body.input(x->type, outer.data(x));
  EXPECT_NO_THROW(body.op("Tanh", {captured}));
}

Graph gelu_with_cubic_term(float factor) {
  Builder b(0);
  const auto number = [&](double value) { return b.filled({}, value); };
  Value* x = b.input({64}, {-3, 3});
  Value* cubic = b.op("Mul", {b.op("Pow", {x, number(3)}), number(factor)});
  Value* curve = b.op("Tanh", {b.op("Mul", {b.op("Add", {x, cubic}), number(0.7978846)})});
  b.graph.add_output("y", b.op("Mul", {x, b.op("Add", {curve, number(1)})}));
  return std::move(b.graph);
}

TEST(Tolerance, CatchesAConstantThatIsOffInItsThirdDigit) {
  const std::vector<Datum> inputs{random_tensor({64}, 1, -3, 3)};
  const auto outputs = [&](float factor) {
    return expectation_for(gelu_with_cubic_term(factor), inputs).value();
  };
  EXPECT_TRUE(find_difference(outputs(0.0448F).outputs, outputs(0.044715F)));
  EXPECT_FALSE(find_difference(outputs(0.04471501F).outputs, outputs(0.044715F)));
}

TEST(Tolerance, RefusesAGraphWhoseResultHangsOnRounding) {
  Builder b(0);
  Value* tripled = b.op("Mul", {b.input({1}), b.filled({}, 3)});
  b.graph.add_output("y", b.op("Less", {tripled, b.filled({}, 1)}));
  EXPECT_FALSE(expectation_for(b.graph, {floats({1}, {1.0F / 3})}));
  EXPECT_TRUE(expectation_for(b.graph, {floats({1}, {0.3F})}));
}

TEST(Report, NamesTheDifferenceAndShowsBothGraphs) {
  RandomGraph wrong{gelu_with_cubic_term(0.05F)};
  const std::vector<Datum> inputs{random_tensor({64}, 1, -3, 3)};
  wrong.runs.push_back({inputs, expectation_for(gelu_with_cubic_term(0.04F), inputs).value()});
  Tally tally;
  const std::string report = find_fault(wrong, tally).value();
  for (const char* part : {"first faulty pass: none", "of output 0", "original", "Tanh"}) {
    EXPECT_NE(report.find(part), std::string::npos) << report;
  }
}

}  // namespace
}  // namespace ingot::test
