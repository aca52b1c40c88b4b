// The commands of `ingot`, with their flags and help.
#pragma once

#include "apps/console.h"
#include "pipeline/flags.h"

namespace ingot::cli {

struct Flags : JobFlags {
  CommonFlags common;
  bool explain = false;
  bool all_isas = false;
};

/// Parsing fills `flags`, which must outlive the program.
void add_commands(CLI::App& program, Flags& flags);

}  // namespace ingot::cli
