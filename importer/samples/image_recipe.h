// How a picture becomes a tensor: resize, crop, then (pixel / pixel_scale - mean) / std.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

struct ImageSize {
  std::int64_t height = 0;
  std::int64_t width = 0;
  bool operator==(const ImageSize&) const = default;
};

enum class ImageFit : std::uint8_t {
  Short,    ///< Keeps the proportions and covers the size: for N, the short side becomes N.
  Stretch,  ///< Gives exactly the size.
  Pad,      ///< Keeps the proportions, fits inside the size, and centres the picture on black.
};

/// The key of a model's metadata that holds `to_string(recipe)`.
inline constexpr std::string_view kImageRecipeKey = "ingot.preprocess";

struct ImageRecipe {
  /// Without this and `crop`, the size is that of the input, where that is fixed.
  std::optional<ImageSize> resize;
  /// By default Short for `--resize N`, and Stretch otherwise.
  std::optional<ImageFit> fit;
  /// Cut from the centre. After Short, the default is the input's size, where that is fixed.
  std::optional<ImageSize> crop;
  /// Each side is resized to the nearest multiple of this.
  std::int64_t multiple_of = 1;
  bool bgr = false;
  float pixel_scale = 1;
  /// One value, or one for each of the tensor's channels in its order.
  std::vector<float> mean = {0};
  std::vector<float> std = {1};

  /// Applies a flag, named without its dashes, with its value as the user typed it: "resize" and
  /// "crop" (N or HxW), "fit", "multiple-of", "bgr" ("true" or "false"), "pixel-scale", "mean" and
  /// "std" (numbers with commas between), or "preprocess" (a preset, which replaces all of these).
  /// Raises Invalid, naming the flag.
  void set(std::string_view flag, std::string_view value);

  /// The inverse of `to_string`.
  static ImageRecipe parse(std::string_view text);

  bool operator==(const ImageRecipe&) const = default;
};

/// As in "resize=256x256 fit=short crop=224x224 pixel-scale=255". Defaults are left out.
std::string to_string(const ImageRecipe& recipe);

}  // namespace ingot
