// Reads the picture recipe from a Hugging Face preprocessor_config.json.
#pragma once

#include "importer/samples/image_recipe.h"

namespace ingot {

/// Raises Invalid, naming the key, for a step that a recipe cannot express.
ImageRecipe read_preprocessor_config(const std::filesystem::path& path);

}  // namespace ingot
