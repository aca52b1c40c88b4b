// The commands of `ingot`, with their flags and help.
#pragma once

#include "apps/ingot/flags.h"

namespace ingot::cli {

/// Parsing fills `flags`, which must outlive the program.
void add_commands(CLI::App& program, Flags& flags);

}  // namespace ingot::cli
