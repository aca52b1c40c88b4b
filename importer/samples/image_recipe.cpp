#include "importer/samples/image_recipe.h"

#include <cmath>

#include "base/error.h"
#include "base/file_kind.h"
#include "importer/samples/preprocessor_config.h"

namespace ingot {
namespace {

constexpr auto kPresets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"imagenet",
     "resize=256 crop=224 pixel-scale=255 mean=0.485,0.456,0.406 std=0.229,0.224,0.225"},
    {"yolo", "free-size=640 fit=pad pad-colour=114 pixel-scale=255"},
    {"clip",
     "free-size=224 fit=short filter=bicubic pixel-scale=255 "
     "mean=0.48145466,0.4578275,0.40821073 std=0.26862954,0.26130258,0.27577711"},
    {"raw", "pixel-scale=1"},
});

bool is_level(float level) {
  return level >= 0 && level <= UINT8_MAX && level == std::floor(level);
}

bool is_side(std::int64_t side) { return side >= 1 && side <= kMaxPictureSide; }

bool is_divisor(float number) { return std::isfinite(number) && number != 0; }

std::string channels_text(const std::vector<float>& values) {
  std::vector<std::string> parts;
  for (const float value : values) parts.push_back(formatted("{}", value));
  return join(parts, ",");
}

}  // namespace

ImageSides OptionType<ImageSides>::read(const Given& given) {
  const Given::List sides = given.parts('x');
  require(sides.size() == 1 || sides.size() == 2, "expected N or HxW");
  const ImageSize size{sides.front().number<std::int64_t>(), sides.back().number<std::int64_t>()};
  require(is_side(size.height) && is_side(size.width), "a size must be from 1 to {}",
          kMaxPictureSide);
  return {size, sides.size() == 1};
}

ChannelValues OptionType<ChannelValues>::read(const Given& given) {
  const std::vector<float> values = OptionType<std::vector<float>>::read({given.parts(',')});
  require(values.size() == 1 || values.size() == 3, "expected one number or three");
  for (const float value : values) require(std::isfinite(value), "{} is not a number", value);
  return {values};
}

ImagePreset OptionType<ImagePreset>::read(const Given& given) {
  const std::string name = given.text();
  for (const auto& [known, recipe] : kPresets) {
    if (name == known) return {ImageRecipe::parse(recipe)};
  }
  require(has_ending(name, ".json"),
          "it must be imagenet, yolo, clip, raw or a .json file, but is {}", quote(name));
  return {read_preprocessor_config(name)};
}

bool ImageOptions::state_scale(const ImageRecipe& recipe) const {
  const ImageRecipe raw;
  return preset || pixel_scale || mean || std || recipe.pixel_scale != raw.pixel_scale ||
         recipe.mean != raw.mean || recipe.std != raw.std;
}

void require_raw_pixels(const std::string& input, ElementType type) {
  require(!kFloats.contains(type),
          "the input {} takes floats, so say how the model was trained to see pixels: "
          "--preprocess imagenet, --pixel-scale 255 for values from 0 to 1, --mean and --std, "
          "or --preprocess raw for values from 0 to 255",
          quote(input));
}

ImageRecipe ImageOptions::applied_to(ImageRecipe recipe) const {
  if (preset) recipe = preset->recipe;
  if (fit) recipe.fit = fit;
  if (resize) recipe.resize = resize->size;
  if (resize && resize->is_one_number && !recipe.fit) recipe.fit = ImageFit::Short;
  if (crop) recipe.crop = crop->size;
  if (free_size) recipe.free_size = free_size->size;
  if (pad_colour) recipe.pad_colour = pad_colour->values;
  recipe.filter = filter.value_or(recipe.filter);
  recipe.multiple_of = multiple_of.value_or(recipe.multiple_of);
  recipe.bgr = bgr.value_or(recipe.bgr);
  recipe.pixel_scale = pixel_scale.value_or(recipe.pixel_scale);
  if (mean) recipe.mean = mean->values;
  if (std) recipe.std = std->values;
  require(is_side(recipe.multiple_of), "--multiple-of must be from 1 to {}", kMaxPictureSide);
  require(std::ranges::all_of(recipe.pad_colour, is_level),
          "--pad-colour takes whole numbers from 0 to 255");
  require(is_divisor(recipe.pixel_scale),
          "--pixel-scale: pixels are divided by it, so it cannot be {}", recipe.pixel_scale);
  require(std::ranges::all_of(recipe.std, is_divisor),
          "--std: pixels are divided by it, so it cannot be 0");
  return recipe;
}

ImageRecipe ImageRecipe::parse(std::string_view text) {
  Declared<ImageOptions> declared;
  const Given settings{Given{std::string(text)}.parts(' ')};
  for (const Given& setting : settings.entries()) {
    const Option* known = declared.options.find(setting.key.value_or(""));
    // A stored recipe must not name a file to read.
    require(known != nullptr && setting.key != "preprocess", "the image recipe {} is malformed",
            quote(text));
    known->set(setting);
  }
  return declared.fields.applied_to({});
}

std::string to_string(const ImageRecipe& recipe) {
  const ImageRecipe plain;
  std::vector<std::string> parts;
  const auto add_size = [&](std::string_view flag, const std::optional<ImageSize>& size) {
    if (size) parts.push_back(formatted("{}={}x{}", flag, size->height, size->width));
  };
  add_size("resize", recipe.resize);
  if (recipe.fit) parts.push_back(formatted("fit={}", name_of(*recipe.fit)));
  add_size("crop", recipe.crop);
  add_size("free-size", recipe.free_size);
  if (recipe.filter != plain.filter)
    parts.push_back(formatted("filter={}", name_of(recipe.filter)));
  if (recipe.pad_colour != plain.pad_colour)
    parts.push_back("pad-colour=" + channels_text(recipe.pad_colour));
  if (recipe.multiple_of != plain.multiple_of) {
    parts.push_back(formatted("multiple-of={}", recipe.multiple_of));
  }
  if (recipe.bgr) parts.emplace_back("bgr=true");
  if (recipe.pixel_scale != plain.pixel_scale) {
    parts.push_back(formatted("pixel-scale={}", recipe.pixel_scale));
  }
  if (recipe.mean != plain.mean) parts.push_back("mean=" + channels_text(recipe.mean));
  if (recipe.std != plain.std) parts.push_back("std=" + channels_text(recipe.std));
  return join(parts, " ");
}

}  // namespace ingot
