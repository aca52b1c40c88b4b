// A picture as a model's input.
#pragma once

#include "importer/samples/image_recipe.h"
#include "ir/ops/fused/fit_picture.h"

namespace ingot {

/// Where an input's type puts the parts of a picture.
struct ImageLayout {
  /// Raises Invalid if the type cannot hold a picture of 1 or 3 channels.
  explicit ImageLayout(const Type& type);

  bool has_batch_axis = true;
  bool has_channel_axis = true;
  bool is_channels_last = false;
  std::int64_t batch = 1;  ///< The pictures that one run needs.
  std::int64_t channels = 3;
  ImageSize size;  ///< 0 for a side that is free.
};

/// The recipe as a node, and that node's table in f32.
FitPicture picture_fit(const ImageRecipe& recipe, const ImageLayout& layout);
Tensor picture_table(const ImageRecipe& recipe, const ImageLayout& layout);

/// One RGB picture as f32 in the layout, with a batch of 1. Its size is what the recipe says, which
/// may not be the layout's.
Tensor image_tensor(const Tensor& rgb, const ImageRecipe& recipe, const ImageLayout& layout);

}  // namespace ingot
