// How a picture becomes a tensor: resize, crop, then (pixel / pixel_scale - mean) / std.
#pragma once

#include "base/options.h"
#include "ir/element_type.h"
#include "ir/picture_geometry.h"

namespace ingot {

/// The key of a model's metadata that holds `to_string(recipe)`.
inline constexpr std::string_view kImageRecipeKey = "ingot.preprocess";

struct ImageRecipe {
  /// Without this and `crop`, the size is that of the input, where that is fixed.
  std::optional<ImageSize> resize;
  /// By default Short for `--resize N`, and Stretch otherwise.
  std::optional<ImageFit> fit;
  /// Cut from the centre. After Short, the default is the input's size, where that is fixed.
  std::optional<ImageSize> crop;
  /// Stands in for the input's size where it has none.
  std::optional<ImageSize> free_size;
  ImageFilter filter = ImageFilter::Bilinear;
  /// One level, or red, green and blue.
  std::vector<float> pad_colour = {0};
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

/// A whole recipe, by its name or from a preprocessor_config.json.
struct ImagePreset {
  ImageRecipe recipe;

  bool operator==(const ImagePreset&) const = default;
};

template <>
struct OptionType<ImagePreset> : SingleOption {
  static ImagePreset read(const Given& given);
  static std::string python() { return R"(Literal["imagenet", "yolo", "clip", "raw"] | FilePath)"; }
};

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
      option(preset, "--preprocess", "NAME|FILE",
             "Set all of these: imagenet, yolo, clip, raw, or a preprocessor_config.json", kGroup);
  std::optional<ImageSides> resize =
      option(resize, "--resize", "N|HxW", "Resize the short side, or both (default: to the input)",
             kGroup);
  std::optional<ImageFit> fit = option(fit, "--fit", "short|stretch|pad",
                                       "What to do with a picture of other proportions", kGroup);
  std::optional<ImageFilter> filter =
      option(filter, "--filter", "NAME", "Resize by bilinear (default) or bicubic", kGroup);
  std::optional<ChannelValues> pad_colour =
      option(pad_colour, "--pad-colour", "R,G,B", "Pad with this colour (default: black)", kGroup);
  std::optional<ImageSides> free_size =
      option(free_size, "--free-size", "N|HxW", "The size for an input that fixes none", kGroup);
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

  /// Whether they, or the recipe that they gave, say how pixels are scaled.
  bool state_scale(const ImageRecipe& recipe) const;

  bool operator==(const ImageOptions&) const = default;
};

/// For pictures whose scale nobody has stated. Raises Invalid if the input takes floats.
void require_raw_pixels(const std::string& input, ElementType type);

}  // namespace ingot
