#include "runtime/cpu/threads.h"

#include <pthread.h>
#include <sched.h>

#include <thread>
#include <utility>

#include "runtime/cpu/cpu_quota.h"
#include "runtime/cpu/team.h"

namespace ingot {
namespace {

struct PlaceInTeam {
  int count = 1;
  int index = 0;
  bool is_in_share = false;
};

thread_local PlaceInTeam place_in_team;
thread_local std::unique_ptr<Team> own_team;

/// A forked child has none of the helpers, so it must not wait for them to end.
void forget_team() { static_cast<void>(own_team.release()); }  // NOLINT(*-unused-return-value)
[[maybe_unused]] const int kTeamRegistration = ::pthread_atfork(nullptr, nullptr, forget_team);

class ShareScope {
 public:
  explicit ShareScope(PlaceInTeam place) : outer_(std::exchange(place_in_team, place)) {}
  ShareScope(const ShareScope&) = delete;
  ShareScope& operator=(const ShareScope&) = delete;
  ~ShareScope() { place_in_team = outer_; }

 private:
  PlaceInTeam outer_;
};

}  // namespace

int available_threads() {
  cpu_set_t allowed{};
  // It fails on a machine with more CPUs than the set holds.
  const int cpus = ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : static_cast<int>(std::thread::hardware_concurrency());
  // Rounded down: a team that overdraws its quota is stopped until the period ends.
  return static_cast<int>(std::clamp<double>(cpu_quota().value_or(cpus), 1, cpus));
}

ThreadScope::ThreadScope(int threads) : previous_(std::exchange(place_in_team.count, threads)) {}

ThreadScope::~ThreadScope() { place_in_team.count = previous_; }

int thread_count() { return place_in_team.count; }

int thread_index() { return place_in_team.index; }

bool is_in_share() { return place_in_team.is_in_share; }

void detail::run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  if (is_in_share()) {
    for (std::int64_t index = 0; index < count; ++index) work(index);
    return;
  }
  if (!own_team) own_team = std::make_unique<Team>();
  own_team->run(count, [&work, threads = thread_count()](std::int64_t index) {
    const ShareScope scope({threads, static_cast<int>(index), true});
    work(index);
  });
}

}  // namespace ingot
