#include "runtime/session.h"

#include "base/limits.h"
#include "ir/assumption.h"
#include "runtime/cpu/fork_guard.h"
#include "runtime/cpu/threads.h"
#include "runtime/executor.h"
#include "runtime/output_buffers.h"

namespace ingot {
namespace {

/// Far above any CPU's count, and below where creating the threads fails.
constexpr int kMaxThreads = 1024;

std::string required_inputs(const Graph& graph) {
  std::vector<std::string> names;
  for (const GraphInput& input : graph.inputs()) {
    if (!input.default_value) names.push_back(quote(input.name));
  }
  return names.empty() ? "none" : join(names);
}

/// The feed in the graph's order. Its tensors are borrowed, so that no output can share them.
class OrderedFeed {
 public:
  OrderedFeed(const Graph& graph, const Feed& feed)
      : data_(graph.inputs().size()), pointers_(graph.inputs().size()) {
    for (const auto& [name, datum] : feed) {
      const auto input = std::ranges::find(graph.inputs(), name, &GraphInput::name);
      if (input == graph.inputs().end()) {
        invalid("the model has no input {}; it needs {}", quote(name), required_inputs(graph));
      }
      if (!input->value->type.admits(datum)) {
        invalid("the input {} must be {}, but is {}", quote(name), input->value->type, datum);
      }
      if (datum.is_tensor()) require_supported_rank(datum.tensor().rank());
      const std::size_t index = input - graph.inputs().begin();
      data_[index] = datum.is_tensor() ? borrow(datum.tensor()) : datum;
      pointers_[index] = &data_[index];
    }
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      const GraphInput& input = graph.inputs()[i];
      if (pointers_[i] != nullptr || input.default_value) continue;
      if (!input.value->type.is_optional) invalid("the input {} is missing", quote(input.name));
      pointers_[i] = &data_[i];
    }
  }

  std::span<const Datum* const> inputs() const { return pointers_; }

 private:
  static Datum borrow(const Tensor& tensor) {
    return Tensor::wrap(tensor.type(), tensor.shape(), tensor.data());
  }

  std::vector<Datum> data_;
  std::vector<const Datum*> pointers_;
};

}  // namespace

Program::Program(Model model, Constants constants)
    : model_(std::move(model)), weights_(std::make_unique<WeightCache>()) {
  if (constants == Constants::Private) weights_->spent().admit_weights_of(model_.graph);
}

Program::~Program() = default;

Session::Session(std::shared_ptr<const Program> program, SessionOptions options)
    : program_(std::move(program)), options_(options), executor_(make_executor(program_->graph())) {
  require(options.threads >= 0 && options.threads <= kMaxThreads,
          "the thread count is {}, but must be 1 to {}", options.threads, kMaxThreads);
  if (options_.threads == 0) options_.threads = available_threads();
}

Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

std::unique_ptr<Executor> Session::make_executor(const Graph& graph) const {
  return std::make_unique<Executor>(
      graph, KernelContext{*program_->weights_, options_.kernels, options_.kernel_table});
}

std::vector<Datum> Session::execute(const Feed& feed, const RunObserver& observer,
                                    OutputBuffers buffers) {
  const ForkGuard fork_guard;
  const ThreadScope team(options_.threads);
  const Graph& graph = program_->graph();
  const OrderedFeed ordered(graph, feed);
  try {
    return executor_->run(ordered.inputs(), observer, buffers);
  } catch (const BrokenAssumption&) {
    if (!graph.fallback || (observer && !options_.observes_fallback)) throw;
  }
  if (!fallback_) {
    program_->weights_->spent().restore_all();
    fallback_ = make_executor(*graph.fallback);
  }
  return fallback_->run(ordered.inputs(), observer, buffers);
}

std::vector<Datum> Session::run(const Feed& feed, const RunObserver& observer) {
  return execute(feed, observer, {});
}

std::vector<Datum> Session::run_into(const Feed& feed, OutputBuffers buffers) {
  require_separate(program_->graph(), buffers);
  std::vector<Datum> results = execute(feed, {}, for_kernels(buffers, feed));
  move_into(buffers, results);
  return results;
}

std::vector<Datum> Session::run_on_caches(const Feed& feed, const GrowingCaches& caches) {
  const ForkGuard fork_guard;
  const ThreadScope team(options_.threads);
  return executor_->run(OrderedFeed(program_->graph(), feed).inputs(), {}, {}, &caches);
}

std::map<const Node*, std::string> Session::kernels() const {
  std::map<const Node*, std::string> kernels;
  executor_->list_kernels(kernels);
  return kernels;
}

std::size_t Session::arena_bytes() const {
  return executor_->arena_bytes() + (fallback_ ? fallback_->arena_bytes() : 0);
}

}  // namespace ingot
