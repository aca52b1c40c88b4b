#include "importer/samples/image_recipe.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>

#include "importer/samples/picture.h"
#include "ir/error.h"

namespace ingot {
namespace {

constexpr std::array<std::string_view, 3> kFitNames{"short", "stretch", "pad"};

constexpr std::string_view kImagenet =
    "resize=256 crop=224 pixel-scale=255 mean=0.485,0.456,0.406 std=0.229,0.224,0.225";

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

template <class T>
T parse_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  T number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  require(failure == std::errc() && end == text.data() + text.size() && std::isfinite(number),
          "{} is not a {}", quote(text), std::is_integral_v<T> ? "whole number" : "number");
  return number;
}

std::int64_t parse_side(std::string_view text) {
  const auto side = parse_number<std::int64_t>(text);
  require(side >= 1 && side <= kMaxPictureSide, "a size must be from 1 to {}", kMaxPictureSide);
  return side;
}

ImageSize parse_size(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, 'x');
  require(sides.size() == 1 || sides.size() == 2, "expected N or HxW");
  return {parse_side(sides.front()), parse_side(sides.back())};
}

std::vector<float> parse_channels(std::string_view text) {
  std::vector<float> values;
  for (const std::string_view part : split(text, ',')) values.push_back(parse_number<float>(part));
  require(values.size() == 1 || values.size() == 3, "expected one number or three");
  return values;
}

void apply(ImageRecipe& recipe, std::string_view flag, std::string_view value) {
  if (flag == "preprocess") {
    require(value == "imagenet", "the only preset is imagenet");
    recipe = ImageRecipe::parse(kImagenet);
  } else if (flag == "resize") {
    recipe.resize = parse_size(value);
    if (!recipe.fit && value.find('x') == std::string_view::npos) recipe.fit = ImageFit::Short;
  } else if (flag == "fit") {
    const auto* const name = std::ranges::find(kFitNames, value);
    require(name != kFitNames.end(), "expected short, stretch or pad");
    recipe.fit = static_cast<ImageFit>(name - kFitNames.begin());
  } else if (flag == "crop") {
    recipe.crop = parse_size(value);
  } else if (flag == "multiple-of") {
    recipe.multiple_of = parse_side(value);
  } else if (flag == "bgr") {
    require(value == "true" || value == "false", "expected true or false");
    recipe.bgr = value == "true";
  } else if (flag == "pixel-scale") {
    const auto scale = parse_number<float>(value);
    require(scale != 0, "pixels are divided by it, so it cannot be 0");
    recipe.pixel_scale = scale;
  } else if (flag == "mean") {
    recipe.mean = parse_channels(value);
  } else if (flag == "std") {
    const std::vector<float> deviations = parse_channels(value);
    require(std::ranges::count(deviations, 0.0F) == 0,
            "pixels are divided by it, so it cannot be 0");
    recipe.std = deviations;
  } else {
    invalid("there is no such option for images");
  }
}

std::string channels_text(const std::vector<float>& values) {
  std::vector<std::string> parts;
  for (const float value : values) parts.push_back(formatted("{}", value));
  return join(parts, ",");
}

}  // namespace

void ImageRecipe::set(std::string_view flag, std::string_view value) {
  with_context([&] { return formatted("--{} {}", printable(flag), quote(value)); },
               [&] { apply(*this, flag, value); });
}

ImageRecipe ImageRecipe::parse(std::string_view text) {
  ImageRecipe recipe;
  for (const std::string_view setting : split(text, ' ')) {
    const std::vector<std::string_view> sides = split(setting, '=');
    require(sides.size() == 2, "the image recipe {} is malformed", quote(text));
    recipe.set(sides[0], sides[1]);
  }
  return recipe;
}

std::string to_string(const ImageRecipe& recipe) {
  const ImageRecipe plain;
  std::vector<std::string> parts;
  const auto add_size = [&](std::string_view flag, const std::optional<ImageSize>& size) {
    if (size) parts.push_back(formatted("{}={}x{}", flag, size->height, size->width));
  };
  add_size("resize", recipe.resize);
  if (recipe.fit) parts.push_back(formatted("fit={}", kFitNames[static_cast<int>(*recipe.fit)]));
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
