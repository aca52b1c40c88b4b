#include "tests/runtime/kernel_check.h"

#include <random>

#include "runtime/cpu/threads.h"
#include "runtime/executor.h"

namespace ingot::test {

namespace {

struct Attempt {
  std::vector<Datum> outputs;
  bool is_refused = false;
};

/// A NaN is refused where it would become a code, or a region of an image.
Attempt attempt(const std::function<std::vector<Datum>()>& compute) {
  try {
    return {compute()};
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto says = [&](const char* part) { return message.find(part) != std::string::npos; };
    if (!says("a NaN cannot be quantized") && !says("a region reaches")) throw;
    return {.is_refused = true};
  }
}

testing::AssertionResult matches_on_its_inputs(const KernelCase& test, std::string_view kernel) {
  Graph graph;
  std::list<Datum> data;
  std::vector<const Datum*> feed;
  std::vector<Value*> values;
  std::vector<std::string> shapes;
  for (const Tensor& input : test.inputs) {
    shapes.push_back(to_string(input));
    const std::string name = std::to_string(values.size());
    if (input.type() == ElementType::Undefined) {
      values.push_back(nullptr);
    } else if (values.size() < test.fed_inputs) {
      values.push_back(graph.add_input(name, Type::of(input)));
      feed.push_back(&data.emplace_back(input));
    } else {
      values.push_back(graph.add_constant(input));
    }
  }
  const Node& node = graph.add_node({test.op, values, test.output_count});
  for (Value* output : node.outputs()) graph.add_output(std::to_string(output->id()), output);
  WeightCache weights;
  const auto [expected, refusal] =
      attempt([&] { return evaluate_all(test.op, test.inputs, test.output_count); });

  // Cases take turns with the larger teams.
  const int many = std::array{3, 7, 16}[std::hash<std::string>()(join(shapes)) % 3];
  for (const int threads : {1, 2, many}) {
    // A session would keep a node as small as most of these on one thread.
    Executor executor(
        graph, {.weights = weights, .choice = KernelChoice::Fastest, .least_shared_work = 1});
    const ThreadScope team(threads);
    for (int run = 0; run < 2; ++run) {
      const auto [outputs, error] = attempt([&] { return executor.run(feed, {}); });
      std::map<const Node*, std::string> kernels;
      executor.list_kernels(kernels);
      const std::string name = kernels.at(&node);
      const std::string context =
          formatted(" ({} on {}, {}, {} threads)", test.op, join(shapes), name, threads);
      const bool is_fast = kernel == "fast" && name != "reference";
      if (!is_fast && !name.starts_with(kernel) && !name.ends_with(kernel))
        return testing::AssertionFailure() << "wrong kernel" << context;
      if (refusal != error) {
        return testing::AssertionFailure()
               << (error ? "it refuses the data" : "it should refuse") << context;
      }
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const bool counts_steps =
            test.code_steps && node.output(i)->type.element == ElementType::U8;
        auto result = is_close(outputs[i], expected[i],
                               counts_steps ? Tolerance{0, *test.code_steps} : test.tolerance);
        if (!result) return result << " in output " << i << context;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

testing::AssertionResult kernel_matches_reference(const KernelCase& test, std::string_view kernel) {
  testing::AssertionResult result = matches_on_its_inputs(test, kernel);
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < std::min(test.fed_inputs, test.inputs.size()); ++slot) {
    const Tensor& input = test.inputs[slot];
    if (input.type() == ElementType::F32 && input.size() > 0) slots.push_back(slot);
  }
  if (!result || slots.empty()) return result;

  // The same case always gets the same places.
  const std::string description = formatted("{}{}", test.op, test.inputs[slots[0]]);
  std::seed_seq seed(description.begin(), description.end());
  std::mt19937 random(seed);
  for (const float value : {NAN, random() % 2 == 0 ? INFINITY : -INFINITY}) {
    KernelCase spoiled = test;
    const std::size_t slot = slots[random() % slots.size()];
    Tensor& input = spoiled.inputs[slot] = test.inputs[slot].clone();
    const std::size_t place = random() % input.size();
    input.mutable_values<float>()[place] = value;
    result = matches_on_its_inputs(spoiled, kernel);
    if (!result) return result << formatted(", with {} at {} of input {}", value, place, slot);
  }
  return result;
}

}  // namespace ingot::test
