// A call's keyword arguments, as the flags that the command line would give.
#pragma once

#include "pipeline/flags.h"
#include "python/native/calls.h"

namespace ingot::python {

struct Options {
  /// `texts` maps each flag's name to a list of bytes, and `arrays` holds the values of --set.
  /// Raises Invalid for a flag that takes another kind or number of values.
  Options(const nb::dict& texts, const nb::dict& arrays);

  JobFlags flags;
  int threads = 0;
  std::vector<std::string> plugins;
  TimeLimit time_limit;
};

}  // namespace ingot::python
