// Running a model. A Program is immutable and shared; a Session belongs to one thread at a time.
#pragma once

#include <chrono>

#include "ir/graph.h"
#include "runtime/growing_cache.h"

namespace ingot {

class Executor;
class WeightCache;
struct KernelEntry;

/// Who reads the elements of a model's constants.
enum class Constants {
  Shared,
  /// Only the program's sessions, and they lie in no mapped file or caller's memory. Weights that
  /// have been packed then give their memory back, and read as zeros.
  Private,
};

/// A model, and the packed weights that all of its sessions share.
class Program {
 public:
  explicit Program(Model model, Constants constants = Constants::Shared);
  ~Program();

  const Model& model() const { return model_; }
  const Graph& graph() const { return model_.graph; }

 private:
  friend class Session;

  Model model_;
  std::unique_ptr<WeightCache> weights_;
};

enum class KernelChoice {
  Fastest,
  /// oneDNN and the reference kernels, but none of Ingot's own fast ones.
  LibraryOnly,
  ReferenceOnly,
};

struct SessionOptions {
  /// 0 means one for each CPU that this process may use.
  int threads = 0;
  KernelChoice kernels = KernelChoice::Fastest;
  /// The fast kernels to choose from, which must outlive the session. Null means `kernel_table()`.
  const std::vector<KernelEntry>* kernel_table = nullptr;
  /// Whether observers may hear of the nodes of the graph's fallback. Otherwise an observed run
  /// that needs it raises BrokenAssumption.
  bool observes_fallback = false;
};

/// Hears of each node, in subgraphs too, right after it ran. The data is valid only during the
/// call. A node that was computed ahead of the run is reported with no time.
using RunObserver = std::function<void(const Node& node, std::span<Datum* const> outputs,
                                       std::chrono::nanoseconds time)>;

/// The caller's memory for each of the graph's outputs. An empty span, or none, offers no memory.
using OutputBuffers = std::span<const std::span<std::byte>>;

/// Plans for each new set of input shapes, and keeps the most recent plans.
///
/// A StopScope (base/stop.h) around a run cancels it, limits its time or polls. A forked child may
/// go on using sessions, unless one was running at that moment (runtime/cpu/fork_guard.h).
class Session {
 public:
  explicit Session(std::shared_ptr<const Program> program, SessionOptions options = {});
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  const Program& program() const { return *program_; }
  const std::shared_ptr<const Program>& shared_program() const { return program_; }
  int threads() const { return options_.threads; }

  /// The outputs, in the graph's order; they share no memory with the feed or the session. Raises
  /// Invalid for an input that is missing, unknown, or of the wrong type or shape.
  std::vector<Datum> run(const Feed& feed, const RunObserver& observer = {});

  /// As `run`, but a tensor that fits its buffer is returned there, borrowed. Buffers must not
  /// overlap each other. One at kTensorAlignment that overlaps no input is written by the kernel
  /// itself where the shape is known ahead; the others get a copy at the end.
  std::vector<Datum> run_into(const Feed& feed, OutputBuffers buffers);

  /// As `run`, with stand-ins for the caches among the inputs and outputs. Raises BrokenAssumption
  /// if this run cannot append to them in place.
  std::vector<Datum> run_on_caches(const Feed& feed, const GrowingCaches& caches);

  /// The kernel of each node in the latest plan: "onednn:...", "vector:...", "reference", "view" or
  /// "constant". A node whose shapes depend on data, or that is in a subgraph, appears once it ran.
  std::map<const Node*, std::string> kernels() const;

  /// The memory that the session holds for intermediate values.
  std::size_t arena_bytes() const;

 private:
  std::unique_ptr<Executor> make_executor(const Graph& graph) const;
  std::vector<Datum> execute(const Feed& feed, const RunObserver& observer, OutputBuffers buffers);

  std::shared_ptr<const Program> program_;
  SessionOptions options_;
  std::unique_ptr<Executor> executor_;
  /// Null until a run needs it.
  std::unique_ptr<Executor> fallback_;
};

}  // namespace ingot
