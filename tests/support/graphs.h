// Small graphs that several test programs need.
#pragma once

#include "ir/graph.h"

namespace ingot::test {

/// Loops "trips" times over a body without nodes. Its output "last" is the last iteration's number.
Graph idle_loop();

}  // namespace ingot::test
