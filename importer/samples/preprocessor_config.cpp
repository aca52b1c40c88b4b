#include "importer/samples/preprocessor_config.h"

#include <nlohmann/json.hpp>

#include "importer/samples/text_file.h"

namespace ingot {
namespace {

class PreprocessorConfig {
 public:
  explicit PreprocessorConfig(nlohmann::json keys) : keys_(std::move(keys)) {
    require(keys_.is_object() && (has("size") || has("image_mean") || has("crop_size")),
            "it describes no pictures: it has neither size nor image_mean");
    refuse_other_steps();
  }

  ImageOptions options() const {
    ImageOptions options;
    if (is_on("do_resize", has("size"))) read_size(options);
    if (is_on("do_center_crop", false)) options.crop = sides_of("crop_size");
    constexpr int kBilinear = 2;
    constexpr int kBicubic = 3;
    const int resample = has("resample") ? keys_.at("resample").get<int>() : kBilinear;
    require(resample == kBilinear || resample == kBicubic,
            "resample is {}, and only 2 (bilinear) and 3 (bicubic) are known", resample);
    if (resample == kBicubic) options.filter = ImageFilter::Bicubic;
    if (is_on("do_rescale", true))
      options.pixel_scale =
          has("rescale_factor") ? 1 / keys_.at("rescale_factor").get<double>() : UINT8_MAX;
    if (is_on("do_normalize", has("image_mean"))) {
      options.mean = channels_of("image_mean");
      options.std = channels_of("image_std");
    }
    if (is_on("do_flip_channel_order", false)) {
      options.bgr = true;
      for (auto* channels : {&options.mean, &options.std}) {
        if (*channels) std::ranges::reverse((*channels)->values);
      }
    }
    return options;
  }

 private:
  bool has(const char* key) const { return keys_.contains(key) && !keys_.at(key).is_null(); }
  bool is_on(const char* key, bool usually) const {
    return has(key) ? keys_.at(key).get<bool>() : usually;
  }

  const nlohmann::json& needed(const char* key) const {
    require(has(key), "it lacks {}", key);
    return keys_.at(key);
  }

  void refuse_other_steps() const {
    constexpr auto kKnown = std::to_array<std::string_view>(
        {"do_resize", "do_center_crop", "do_rescale", "do_normalize", "do_flip_channel_order",
         "do_convert_rgb", "do_convert_annotations", "do_reduce_labels"});
    constexpr auto kOthers = std::to_array<std::string_view>(
        {"include_top", "rescale_offset", "keep_aspect_ratio", "size_divisor", "max_size"});
    for (const auto& [key, value] : keys_.items()) {
      const bool is_step = key.starts_with("do_") ? std::ranges::count(kKnown, key) == 0
                                                  : std::ranges::count(kOthers, key) > 0;
      require(!is_step || value.is_null() || value == false,
              "{} has no counterpart here; give the recipe as flags", printable(key));
    }
  }

  bool is_one_of_types(std::initializer_list<std::string_view> prefixes) const {
    const std::string type =
        keys_.value("image_processor_type", keys_.value("feature_extractor_type", ""));
    return std::ranges::any_of(prefixes, [&](std::string_view it) { return type.starts_with(it); });
  }

  static ImageSides sides_from(const std::string& text) {
    return OptionType<ImageSides>::read({text});
  }

  ImageSides sides_of(const char* key) const {
    const nlohmann::json& size = needed(key);
    if (size.is_number()) return sides_from(size.dump());
    if (size.is_array()) return sides_from(size.at(0).dump() + "x" + size.at(1).dump());
    require(size.size() == 1 ? size.contains("shortest_edge")
                             : size.size() == 2 && size.contains("height"),
            "{} is {}, and only shortest_edge, or height and width, are known; give the recipe as "
            "flags",
            key, printable(size.dump()));
    return sides_from(size.size() == 1 ? size.at("shortest_edge").dump()
                                       : size.at("height").dump() + "x" + size.at("width").dump());
  }

  void read_size(ImageOptions& options) const {
    ImageSides sides = sides_of("size");
    if (keys_.at("size").is_number()) {
      // Older files leave its meaning to the class.
      sides.is_one_number = is_one_of_types({"CLIP", "ConvNext", "MobileNet", "MobileViT", "Bit"});
      require(sides.is_one_number || is_one_of_types({"ViT", "Beit", "DeiT", "Segformer"}),
              "size is one number, which may be the short side or both; give the recipe as flags");
    }
    if (has("crop_pct")) {
      require(is_one_of_types({"ConvNext"}),
              "crop_pct is known only for ConvNeXt; give the recipe as flags");
      constexpr std::int64_t kStretchedFrom = 384;
      sides.is_one_number = sides.size.height < kStretchedFrom;
      if (sides.is_one_number) {
        options.crop = sides;
        const double side =
            static_cast<double>(sides.size.height) / keys_.at("crop_pct").get<double>();
        sides = sides_from(formatted("{:.0f}", std::floor(side)));
      }
    }
    options.resize = sides;
  }

  ChannelValues channels_of(const char* key) const {
    const nlohmann::json& values = needed(key);
    std::vector<std::string> texts;
    for (const nlohmann::json& value : values) texts.push_back(value.dump());
    return with_context([&] { return std::string(key); },
                        [&] { return OptionType<ChannelValues>::read({join(texts, ",")}); });
  }

  nlohmann::json keys_;
};

}  // namespace

ImageRecipe read_preprocessor_config(const std::filesystem::path& path) {
  const SharedBytes file = read_file(path);
  return with_context(
      [&] { return printable(path.string()); },
      [&] {
        try {
          return PreprocessorConfig(nlohmann::json::parse(decode_text(file, "a JSON file")))
              .options()
              .applied_to({});
        } catch (const nlohmann::json::exception& error) {
          invalid("{}", printable(error.what()));
        }
      });
}

}  // namespace ingot
