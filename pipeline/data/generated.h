// Seeded inputs for a model that comes without data.
#pragma once

#include "importer/samples/sample_source.h"
#include "pipeline/options/requests.h"

namespace ingot {

/// Raises Invalid for a name that matches nothing, and for a shape that the input does not take.
void check_sizes(const Graph& graph, const InputSizes& sizes);

struct Generation {
  InputSizes sizes;
  /// A batch of 1 is tried after this one.
  std::int64_t batch = 1;
  unsigned seed = 0;
  /// 0 tries the usual sizes first. Each of the next three tries others, unequal and odd ones too.
  unsigned variant = 0;
  /// Masks end in a zero. Under ones alone, a model that ignored them would pass.
  bool is_padded = false;
  /// The flag that errors ask for.
  std::string_view data_flag = "--data";
};

/// Tries sizes for the dynamic dimensions until `attempt` raises no Invalid error, and returns that
/// sample. Dimensions with one label get one size, indices stay inside the table that they index,
/// and masks are ones. Raises Invalid, with the first refusal, if no size will do.
Sample generate_sample(const Graph& graph, const Generation& generation,
                       const std::function<void(const Sample&)>& attempt);

}  // namespace ingot
