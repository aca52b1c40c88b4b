// WAV and FLAC files as a model's input.
#pragma once

#include "base/files.h"
#include "importer/samples/ports.h"

namespace ingot {

/// By a file's first bytes.
bool is_sound(std::string_view start);

/// The mean of the file's channels, from -1 to 1, or for s16 over its range. The result has the
/// input's shape, or if it is cut into frames one more leading axis. Raises Invalid if the input
/// does not take a waveform.
Tensor read_sound(const SharedBytes& file, const Port& input, const SampleOptions& options);

}  // namespace ingot
