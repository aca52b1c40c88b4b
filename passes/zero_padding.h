// `--skip-padding`: outputs with a row for each token get zeros where the mask is zero. Nothing
// then depends on those tokens, so the fuse stage leaves them out.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Records it in the metadata, and does nothing if it is recorded already. Raises Invalid unless
/// the model has one mask and such an output.
void zero_padded_tokens(Model& model);

/// Does the same to an original if the model that was made from it has such zeros.
void zero_padded_tokens_like(const Model& made, Model& original);

}  // namespace ingot
