// Which of the user's samples serve which purpose.
#pragma once

#include "pipeline/data/dataset.h"

namespace ingot {

/// Some samples of a dataset, in their order. Keeps a pointer to the dataset.
struct SampleList {
  const Dataset* data = nullptr;
  StateLinks state;
  std::vector<std::size_t> indices;
  /// The input that marks the tokens to leave out of statistics, if there is one.
  std::string padding_mask;

  static SampleList all(const Dataset& data, StateLinks state);

  std::size_t size() const { return indices.size(); }
  Sample read(std::size_t position) const { return data->read(indices[position]); }

  /// At most `count` of them: evenly spread, or the start of a stream.
  SampleList some(std::size_t count) const;

  /// Takes a quarter away and returns it: every fourth, or the end of a stream. Raises Invalid
  /// unless there are two or more.
  SampleList hold_out();
};

}  // namespace ingot
