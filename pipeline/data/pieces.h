// Puts the outputs of runs on the pieces of an array together again.
#pragma once

#include "importer/samples/sample_source.h"

namespace ingot {

/// Copies a piece's `outputs` to their places in those of the `whole`, which the first piece
/// allocates.
void join_piece(const Piece& piece, std::span<const Datum> outputs, std::vector<Datum>& whole);

}  // namespace ingot
