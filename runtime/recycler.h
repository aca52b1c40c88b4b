// Large tensors that live outside the arena, as those whose size depends on data do. The system
// would clear fresh pages for each of them, in every run.
#pragma once

#include "ir/type.h"

namespace ingot {

class Recycler {
 public:
  /// As `allocate_output`. The memory may be that of an earlier tensor which no one holds any more.
  Datum allocate(const Type& type);

  /// Lets go of all memory that no one holds, and that the run which ends had no use for.
  void end_run();

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes;
    bool is_in_use = true;

    bool is_free() const { return memory.use_count() == 1; }
  };

  std::vector<Block> blocks_;
};

}  // namespace ingot
