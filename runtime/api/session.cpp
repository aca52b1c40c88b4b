// The functions of ingot/runtime.h that run a model.
#include <mutex>

#include "base/stop.h"
#include "runtime/api/boundary.h"
#include "runtime/api/model.h"
#include "runtime/frozen_inputs.h"
#include "runtime/output_buffers.h"
#include "runtime/run_self_test.h"
#include "runtime/stream.h"

using namespace ingot;
using namespace ingot::api;

struct IngotSession {
  Session session;
  std::shared_ptr<const SelfTest> self_test;
  /// Of the latest run that gave any.
  std::vector<Datum> results;
  /// Turns two runs at once into an error.
  std::mutex running;
  std::atomic<bool> cancelled;
  std::atomic<std::int64_t> time_limit_ms;
};

struct IngotStream {
  IngotSession* session;
  Stream state;
};

namespace {

template <class T>
std::span<T> array_of(T* items, std::size_t count, const char* name) {
  return {count == 0 ? items : not_null(items, name), count};
}

Tensor borrow(const IngotTensor& given) {
  require(given.rank >= 0, "its rank is {}", given.rank);
  const auto sizes = array_of(given.shape, given.rank, "its shape");
  const Extents shape(sizes.begin(), sizes.end());
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; }),
          "its shape {} has a negative size", shape);
  const ElementType element = element_type_from_number(given.element);
  const std::size_t bytes = byte_size(element, shape);
  require(given.bytes == bytes, "{}{} takes {} bytes, but it has {}", element, shape, bytes,
          given.bytes);
  if (bytes == 0) return Tensor::uninitialized(element, shape);
  const auto address = reinterpret_cast<std::uintptr_t>(not_null(given.data, "its data"));
  require(address % byte_width(element) == 0, "its data is not aligned for {}", element);
  return Tensor::wrap(element, shape, given.data);
}

Feed feed_of(const Model& model, std::span<const IngotInput> inputs) {
  Feed feed;
  for (const IngotInput& input : inputs) {
    const std::string name = not_null(input.name, "an input's name");
    require_not_frozen(model, name);
    with_context(
        [&] { return "the input " + quote(name); },
        [&] { require(feed.emplace(name, borrow(input.tensor)).second, "it is given twice"); });
  }
  return feed;
}

std::size_t index_of(const Graph& graph, const IngotOutput& output) {
  const std::string_view name = not_null(output.name, "an output's name");
  const auto found = std::ranges::find(graph.outputs(), name, &GraphOutput::name);
  if (found == graph.outputs().end()) {
    std::vector<std::string> names;
    for (const GraphOutput& known : graph.outputs()) names.push_back(quote(known.name));
    invalid("the model has no output {}; it has {}", quote(name), join(names));
  }
  if (found->value->type.is_sequence) {
    unsupported("the output {} is a sequence, which this interface cannot give", quote(name));
  }
  return found - graph.outputs().begin();
}

/// Each of the graph's outputs gets the buffer that the caller names for it, if any.
std::vector<std::span<std::byte>> buffers_of(const Graph& graph, std::span<IngotOutput> outputs) {
  std::vector<std::span<std::byte>> buffers(graph.outputs().size());
  for (const IngotOutput& output : outputs) {
    const std::size_t index = index_of(graph, output);
    if (output.buffer == nullptr && output.capacity == 0) continue;
    const std::string_view name = output.name;
    const ElementType element = graph.outputs()[index].value->type.element;
    if (output.buffer == nullptr) invalid("the buffer for the output {} is null", quote(name));
    if (buffers[index].data() != nullptr) invalid("the output {} has two buffers", quote(name));
    if (reinterpret_cast<std::uintptr_t>(output.buffer) % byte_width(element) != 0) {
      invalid("the buffer for the output {} is not aligned for {}", quote(name), element);
    }
    buffers[index] = {static_cast<std::byte*>(output.buffer), output.capacity};
  }
  return buffers;
}

StopConditions stop_conditions(const IngotSession& session) {
  StopConditions conditions{&session.cancelled};
  const std::chrono::milliseconds limit(session.time_limit_ms);
  if (limit.count() > 0) conditions.time_limit = time_limit_of(limit);
  return conditions;
}

/// Claims the session for one run, under its time limit and cancellation.
class Turn {
 public:
  explicit Turn(IngotSession& session)
      : lock_(session.running, std::try_to_lock), stop_(stop_conditions(session)) {
    require(lock_.owns_lock(), "the session is running already; give each thread its own");
  }

 private:
  ForkGuard fork_guard_;
  std::unique_lock<std::mutex> lock_;
  StopScope stop_;
};

IngotTensor view_of(const Datum& result) {
  if (result.is_none()) return {};
  const Tensor& tensor = result.tensor();
  return {static_cast<std::int32_t>(tensor.type()), static_cast<std::int32_t>(tensor.rank()),
          tensor.shape().data(), tensor.data(), tensor.byte_size()};
}

/// The stream may be null.
void run(IngotSession& session, Stream* stream, std::span<const IngotInput> inputs,
         std::span<IngotOutput> outputs) {
  const Turn turn(session);
  const Model& model = session.session.program().model();
  const Feed feed = feed_of(model, inputs);
  const std::vector<std::span<std::byte>> buffers = buffers_of(model.graph, outputs);
  if (stream == nullptr) {
    session.results = session.session.run_into(feed, buffers);
  } else {
    for (const IngotOutput& output : outputs) stream->require_given(index_of(model.graph, output));
    require_separate(model.graph, buffers);
    session.results = stream->run(session.session, feed);
    move_into(buffers, session.results);
  }
  for (IngotOutput& output : outputs) {
    output.tensor = view_of(session.results[index_of(model.graph, output)]);
  }
  for (const IngotOutput& output : outputs) {
    if (output.buffer == nullptr || output.tensor.bytes <= output.capacity) continue;
    throw Failure{INGOT_BUFFER_TOO_SMALL,
                  formatted("the output {} takes {} bytes, but its buffer has {}",
                            quote(output.name), output.tensor.bytes, output.capacity)};
  }
}

void check_self(IngotSession& session) {
  const Turn turn(session);
  require(session.self_test != nullptr,
          "the model has no self-test; `ingot optimize` and `ingot quantize` store one with "
          "--self-test");
  const SelfTestResult result = run_self_test(*session.self_test, session.session);
  if (result.passed()) return;
  throw Failure{INGOT_CHECK_FAILED, "the self-test failed: " + join(result.failures, "; ")};
}

}  // namespace

IngotStatus ingot_session_create(const IngotModel* model, int32_t threads, IngotSession** session) {
  return give(session, [&] {
    const ForkGuard guard;
    not_null(model, "the model");
    return new IngotSession{Session(model->program, {threads}), model->self_test};
  });
}

void ingot_session_free(IngotSession* session) { free_handle(session); }

IngotStatus ingot_session_run(IngotSession* session, const IngotInput* inputs, size_t input_count,
                              IngotOutput* outputs, size_t output_count) {
  return status_of([&] {
    run(*not_null(session, "the session"), nullptr,
        array_of(inputs, input_count, "the array of inputs"),
        array_of(outputs, output_count, "the array of outputs"));
  });
}

IngotStatus ingot_session_run_self_test(IngotSession* session) {
  return status_of([&] { check_self(*not_null(session, "the session")); });
}

IngotStatus ingot_session_set_time_limit(IngotSession* session, int64_t milliseconds) {
  return status_of([&] {
    require(milliseconds >= 0, "the time limit is {} ms, but cannot be negative", milliseconds);
    not_null(session, "the session")->time_limit_ms = milliseconds;
  });
}

IngotStatus ingot_session_cancel(IngotSession* session) {
  return status_of([&] { not_null(session, "the session")->cancelled = true; });
}

IngotStatus ingot_session_resume(IngotSession* session) {
  return status_of([&] { not_null(session, "the session")->cancelled = false; });
}

IngotStatus ingot_stream_create(IngotSession* session, IngotStream** stream) {
  return give(stream, [&] {
    return new IngotStream{session,
                           Stream(not_null(session, "the session")->session.shared_program())};
  });
}

void ingot_stream_free(IngotStream* stream) { free_handle(stream); }

IngotStatus ingot_stream_run(IngotStream* stream, const IngotInput* inputs, size_t input_count,
                             IngotOutput* outputs, size_t output_count) {
  return status_of([&] {
    not_null(stream, "the stream");
    run(*stream->session, &stream->state, array_of(inputs, input_count, "the array of inputs"),
        array_of(outputs, output_count, "the array of outputs"));
  });
}

IngotStatus ingot_stream_reset(IngotStream* stream) {
  return status_of([&] {
    const Turn turn(*not_null(stream, "the stream")->session);
    stream->state.reset();
  });
}

IngotStatus ingot_stream_rewind(IngotStream* stream, int64_t tokens) {
  return status_of([&] {
    const Turn turn(*not_null(stream, "the stream")->session);
    stream->state.rewind(tokens);
  });
}
