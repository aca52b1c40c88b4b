#include "tests/runtime/kernel_check.h"

#include "runtime/executor.h"
#include "runtime/kernels/threads.h"

namespace ingot::test {

testing::AssertionResult kernel_matches_reference(const KernelCase& test, std::string_view kernel) {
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
  const std::vector<Datum> expected = evaluate_all(test.op, test.inputs, test.output_count);

  for (const int threads : {1, 2}) {
    // A session would keep a node as small as most of these on one thread.
    Executor executor(
        graph, {.weights = weights, .choice = KernelChoice::Fastest, .least_shared_work = 0});
    const ThreadScope team(threads);
    for (int run = 0; run < 2; ++run) {
      const std::vector<Datum> outputs = executor.run(feed, {});
      std::map<const Node*, std::string> kernels;
      executor.list_kernels(kernels);
      const std::string name = kernels.at(&node);
      const std::string context =
          formatted(" ({} on {}, {}, {} threads)", test.op, join(shapes), name, threads);
      if (!name.starts_with(kernel) && !name.ends_with(kernel))
        return testing::AssertionFailure() << "wrong kernel" << context;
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

}  // namespace ingot::test
