#include "importer/samples/image_recipe.h"

#include <cmath>

#include "base/error.h"
#include "importer/samples/picture.h"

namespace ingot {
namespace {

constexpr std::string_view kImagenet =
    "resize=256 crop=224 pixel-scale=255 mean=0.485,0.456,0.406 std=0.229,0.224,0.225";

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

ImageRecipe ImageOptions::applied_to(ImageRecipe recipe) const {
  if (preset) recipe = preset == ImagePreset::Raw ? ImageRecipe() : ImageRecipe::parse(kImagenet);
  if (fit) recipe.fit = fit;
  if (resize) recipe.resize = resize->size;
  if (resize && resize->is_one_number && !recipe.fit) recipe.fit = ImageFit::Short;
  if (crop) recipe.crop = crop->size;
  recipe.multiple_of = multiple_of.value_or(recipe.multiple_of);
  recipe.bgr = bgr.value_or(recipe.bgr);
  recipe.pixel_scale = pixel_scale.value_or(recipe.pixel_scale);
  if (mean) recipe.mean = mean->values;
  if (std) recipe.std = std->values;
  require(is_side(recipe.multiple_of), "--multiple-of must be from 1 to {}", kMaxPictureSide);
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
    require(known != nullptr, "the image recipe {} is malformed", quote(text));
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
