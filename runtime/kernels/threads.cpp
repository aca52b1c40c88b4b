#include "runtime/kernels/threads.h"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "runtime/cpu_quota.h"

namespace ingot {

int available_threads() {
  const int cpus = omp_get_num_procs();
  // Rounded down: a team that overdraws its quota is stopped until the period ends.
  return static_cast<int>(std::clamp<double>(cpu_quota().value_or(cpus), 1, cpus));
}

ThreadScope::ThreadScope(int threads) : previous_(omp_get_max_threads()) {
  omp_set_num_threads(threads);
}

ThreadScope::~ThreadScope() { omp_set_num_threads(previous_); }

int thread_count() { return omp_get_max_threads(); }

int thread_index() { return omp_get_thread_num(); }

void detail::run_in_parallel(std::int64_t count,
                             const std::function<void(std::int64_t, std::int64_t)>& work) {
  std::exception_ptr failure;
#pragma omp parallel default(none) shared(count, work, failure)
  {
    const std::int64_t share = (count + omp_get_num_threads() - 1) / omp_get_num_threads();
    const std::int64_t begin = share * omp_get_thread_num();
    try {
      if (begin < count) work(begin, std::min(begin + share, count));
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ingot
