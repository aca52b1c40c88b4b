// Large tensors that live outside the arena, as those whose size depends on data do. The system
// would clear fresh pages for each of them, in every run.
#pragma once

#include "ir/type.h"

namespace ingot {

class Recycler {
 public:
  /// As `allocate_output`. The memory may be that of an earlier tensor which no one holds any more.
  Datum allocate(const Type& type);

  /// Of the memory that lay idle in the run, it keeps as much as the largest run took, so that a
  /// prompt finds its memory again after many short steps.
  void end_run();

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes;
    bool is_in_run = true;

    bool is_free() const { return memory.use_count() == 1; }
  };

  /// In the order of their last use.
  std::vector<Block> blocks_;
  std::size_t most_taken_bytes_ = 0;
};

}  // namespace ingot
