// Keeps waiting threads from spinning while cores are short.
//
// OpenMP's threads spin for milliseconds when they wait. That is fastest on free cores. On crowded
// ones the spinner takes the time of the thread that it waits for, and each parallel step lasts a
// whole time slice.
#pragma once

namespace ingot {

/// Call it after each parallel step; it mostly only reads the clock. It parts threads of the
/// team that share a core. While they are kept from their cores all the same, it makes them
/// sleep when they wait. No result changes.
void watch_for_crowding();

/// For a forked child, which has none of the threads that were watched.
void forget_crowding();

}  // namespace ingot
