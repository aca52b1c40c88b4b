// OpenMP ends the process if it cannot create a thread, so creating them is tried first.
#pragma once

namespace ingot {

/// Whether this many more threads can exist at once.
bool can_start_threads(int count);

/// Raises Unsupported unless the calling thread can have a team of this size. It asks the system
/// only about a larger team than the thread has had.
void require_team(int size);

}  // namespace ingot
