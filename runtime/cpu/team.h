// The threads that help one calling thread.
//
// A share that its helper has not begun when the caller is done is taken back. So a helper that is
// asleep, or has no core, delays nobody. Highway's pool and OpenMP's wait for every thread at every
// step, which takes a whole time slice on a crowded machine.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace ingot {

class Team {
 public:
  Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Calls `work(index)` once for each index below `count`, at the same time if cores are free, and
  /// passes on an error. Raises Unsupported if the system cannot start so many threads.
  void run(std::int64_t count, const std::function<void(std::int64_t)>& work);

 private:
  class Helper;
  std::vector<std::unique_ptr<Helper>> helpers_;
};

}  // namespace ingot
