#include "runtime/cpu/threads.h"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/cpu/cpu_quota.h"

namespace ingot {
namespace {

/// OpenMP's own number would be the place in the host's team, if there is one.
thread_local int place_in_team = 0;

int granted_threads(int wanted) {
  const bool has_team = omp_in_parallel() == 0 && omp_get_max_active_levels() > 0;
  return has_team ? std::min(wanted, omp_get_thread_limit()) : 1;
}

}  // namespace

int available_threads() {
  const int cpus = omp_get_num_procs();
  // Rounded down: a team that overdraws its quota is stopped until the period ends.
  return static_cast<int>(std::clamp<double>(cpu_quota().value_or(cpus), 1, cpus));
}

ThreadScope::ThreadScope(int threads)
    : previous_(omp_get_max_threads()), was_dynamic_(omp_get_dynamic() != 0) {
  if (was_dynamic_) omp_set_dynamic(0);
  omp_set_num_threads(granted_threads(threads));
}

ThreadScope::~ThreadScope() {
  omp_set_num_threads(previous_);
  if (was_dynamic_) omp_set_dynamic(1);
}

int thread_count() { return omp_get_max_threads(); }

int thread_index() { return place_in_team; }

void detail::run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  std::exception_ptr failure;
#pragma omp parallel default(none) shared(count, work, failure)
  {
    const int outer_place = std::exchange(place_in_team, omp_get_thread_num());
    try {
      for (int i = place_in_team; i < count; i += omp_get_num_threads()) work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
    place_in_team = outer_place;
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ingot
