// How a picture becomes a tensor: resize, crop, then (pixel / pixel_scale - mean) / std.
#pragma once

#include "base/options.h"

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

constexpr auto names_of(ImageFit /*fit*/) {
  return std::to_array<std::string_view>({"short", "stretch", "pad"});
}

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

  /// The inverse of `to_string`.
  static ImageRecipe parse(std::string_view text);

  bool operator==(const ImageRecipe&) const = default;
};

/// As in "resize=256x256 fit=short crop=224x224 pixel-scale=255". Defaults are left out.
std::string to_string(const ImageRecipe& recipe);

enum class ImagePreset { ImageNet, Raw };

constexpr auto names_of(ImagePreset /*preset*/) {
  return std::to_array<std::string_view>({"imagenet", "raw"});
}

/// N or HxW.
struct ImageSides {
  ImageSize size;
  bool is_one_number = false;

  bool operator==(const ImageSides&) const = default;
};

template <>
struct OptionType<ImageSides> : SingleOption {
  static ImageSides read(const Given& given);
  static std::string python() { return "int | tuple[int, int]"; }
};

/// One number, or one for each channel.
struct ChannelValues {
  std::vector<float> values;

  bool operator==(const ChannelValues&) const = default;
};

template <>
struct OptionType<ChannelValues> : SingleOption {
  static ChannelValues read(const Given& given);
  static std::string python() { return "float | Sequence[float]"; }
};

/// What the user changes in a recipe.
struct ImageOptions {
  static constexpr OptionExtras kGroup{"PICTURES"};

  std::optional<ImagePreset> preset =
      option(preset, "--preprocess", "imagenet|raw",
             "Set all of these as ImageNet models expect, or for pixels from 0 to 255", kGroup);
  std::optional<ImageSides> resize =
      option(resize, "--resize", "N|HxW", "Resize the short side, or both (default: to the input)",
             kGroup);
  std::optional<ImageFit> fit = option(fit, "--fit", "short|stretch|pad",
                                       "What to do with a picture of other proportions", kGroup);
  std::optional<ImageSides> crop =
      option(crop, "--crop", "N|HxW", "Then cut this size from the centre", kGroup);
  std::optional<std::int64_t> multiple_of =
      option(multiple_of, "--multiple-of", "N", "Round each side to a multiple of N", kGroup);
  std::optional<float> pixel_scale =
      option(pixel_scale, "--pixel-scale", "X", "Divide each pixel by X", kGroup);
  std::optional<ChannelValues> mean =
      option(mean, "--mean", "A,B,C", "Then subtract these, in the tensor's channel order", kGroup);
  std::optional<ChannelValues> std = option(std, "--std", "A,B,C", "Then divide by these", kGroup);
  std::optional<bool> bgr = option(bgr, "--bgr", "", "Put the blue channel first", kGroup);

  /// A preset replaces the recipe, and the others go on top. Raises Invalid, naming the flag.
  ImageRecipe applied_to(ImageRecipe recipe) const;

  bool operator==(const ImageOptions&) const = default;
};

}  // namespace ingot
