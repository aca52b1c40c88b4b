// Threads. Ingot's kernels and oneDNN share OpenMP's pool.
#pragma once

#include <cstdint>
#include <functional>

namespace ingot {

/// The CPUs that this process may run on.
int available_threads();

/// Sets the calling thread's team size until it goes out of scope. oneDNN reads it both when a
/// primitive is made and when it runs.
///
/// Kernels divide their work by that size, so it is lowered to what OpenMP is sure to grant: under
/// its thread limit, and 1 within a parallel region of the host's.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

 private:
  int previous_;
  bool was_dynamic_;
};

/// The team size in force. It is the same when a kernel is prepared and when it runs.
int thread_count();

/// The caller's place in the team, below `thread_count()`: an index for scratch memory.
int thread_index();

namespace detail {
void run_in_parallel(std::int64_t count,
                     const std::function<void(std::int64_t, std::int64_t)>& work);
}

/// Calls `work(begin, end)` on ranges that cover [0, count). `item_cost` is roughly the number of
/// elements that one item touches; a small job stays on the calling thread. Errors are passed on.
template <class Work>
void parallel_for(std::int64_t count, std::int64_t item_cost, const Work& work) {
  // Waking the team costs about as much as touching this many elements.
  constexpr double kParallelCost = 32768;
  if (count > 1 && static_cast<double>(count) * static_cast<double>(item_cost) >= kParallelCost &&
      thread_count() > 1) {
    detail::run_in_parallel(count, std::cref(work));
  } else if (count > 0) {
    work(0, count);
  }
}

}  // namespace ingot
