// --embed-preprocess: a model that takes camera frames, and applies its picture recipe itself.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// Puts the model's recorded recipe in front of its picture input, which keeps its name and becomes
/// u8 [batch, height, width, 3]. Raises Invalid if it has no one such input, if the recipe does not
/// give that input's size, or if the input takes floats and their scale is not `stated`.
void embed_recipe(Model& model, bool is_scale_stated);

/// Does to the original what was done to a model that was made from it.
void embed_recipe_like(const Model& made, Model& original);

bool has_embedded_recipe(const Model& model);

}  // namespace ingot
