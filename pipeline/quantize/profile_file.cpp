#include "pipeline/quantize/profile_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "importer/samples/text_file.h"
#include "passes/quantize/statistics/ranges.h"

namespace ingot {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "ingot-profile";
constexpr int kVersion = 1;

// The writer lays out the text itself, so that a range or a list of numbers is one line.

/// A name that is no printable UTF-8 goes by its printable form.
std::string string_text(std::string_view text) { return Json(printable(text)).dump(); }

template <class Items, class Number = std::identity>
std::string json_list_text(const Items& items, const Number& number = {}) {
  std::vector<std::string> parts;
  for (const auto& item : items) parts.push_back(formatted("{}", number(item)));
  return "[" + join(parts) + "]";
}

std::string range_text(const Interval& range) {
  return formatted(R"({{"min": {}, "max": {}}})", range.low, range.high);
}

std::string object_text(const std::vector<std::string>& members, std::size_t depth) {
  const std::string indent(2 * depth, ' ');
  return "{\n  " + indent + join(members, ",\n  " + indent) + "\n" + indent + "}";
}

std::string observed_text(const TensorStatistics& seen, const Interval& chosen) {
  const auto channels = [&](const auto& number) { return json_list_text(seen.channels, number); };
  return object_text(
      {R"("range": )" + range_text(seen.range), R"("chosen": )" + range_text(chosen),
       R"("typical_row": )" + range_text(seen.typical_row),
       formatted(R"("row_fineness": {})", seen.row_fineness),
       formatted(R"("elements": {})", seen.elements),
       formatted(R"("zeros": {})", seen.histogram.zeros),
       R"("positive": )" + json_list_text(seen.histogram.positive),
       R"("negative": )" + json_list_text(seen.histogram.negative),
       formatted(R"("channel_axis": {})", seen.channel_axis),
       R"("channel_min": )" + channels([](const auto& each) { return each.range.low; }),
       R"("channel_max": )" + channels([](const auto& each) { return each.range.high; }),
       R"("channel_mean": )" + channels([](const auto& each) { return each.mean; }),
       R"("channel_mean_square": )" + channels([](const auto& each) { return each.mean_square; })},
      2);
}

const Json& member(const Json& object, const char* key) {
  require(object.is_object() && object.contains(key), "{} is missing", quote(key));
  return object[key];
}

/// `least` and `most` are inclusive.
double number(const Json& value, std::string_view what, double least, double most) {
  require(value.is_number(), "{} must be a number, without quotes", what);
  const double result = value.get<double>();
  require(result >= least && result <= most, "{} must be from {:g} to {:g}, but is {:g}", what,
          least, most, result);
  return result;
}

float bound(const Json& value, std::string_view what) {
  return static_cast<float>(number(value, what, -kMaskMagnitude, kMaskMagnitude));
}

/// Small enough that sums of counts cannot overflow.
std::int64_t count(const Json& value, std::string_view what) {
  constexpr double kLargestCount = 1e15;
  const double result = number(value, what, 0, kLargestCount);
  require(result == std::floor(result), "{} must be a whole number, but is {}", what, result);
  return static_cast<std::int64_t>(result);
}

Interval range_of(const Json& low, const Json& high) {
  const Interval range{bound(low, "min"), bound(high, "max")};
  require(range.low <= range.high, "min, {}, is above max, {}", range.low, range.high);
  return range;
}

Interval range_of(const Json& object) {
  return range_of(member(object, "min"), member(object, "max"));
}

const Json& list(const Json& object, const char* key, std::size_t least, std::size_t most) {
  const Json& items = member(object, key);
  require(items.is_array() && items.size() >= least && items.size() <= most,
          "{} is no list of the right length", quote(key));
  return items;
}

TensorStatistics statistics_of(const Json& object) {
  TensorStatistics seen{
      .range = range_of(member(object, "range")),
      .elements = count(member(object, "elements"), "elements"),
      .typical_row = range_of(member(object, "typical_row")),
      .row_fineness = number(member(object, "row_fineness"), "row_fineness", 0, INFINITY)};
  require(seen.elements > 0 && seen.typical_row.low <= 0 && seen.typical_row.high >= 0,
          "its figures contradict each other");
  seen.histogram.peak = seen.range.magnitude();
  seen.histogram.zeros = count(member(object, "zeros"), "zeros");
  for (const auto& [key, side] : {std::pair("positive", &seen.histogram.positive),
                                  std::pair("negative", &seen.histogram.negative)}) {
    for (const Json& item : list(object, key, 0, Histogram::kBins))
      side->push_back(count(item, key));
  }
  seen.channel_axis = number(member(object, "channel_axis"), "channel_axis", -1, 1) < 0 ? -1 : 1;
  const Json& lows = list(object, "channel_min", 0, SIZE_MAX);
  const auto channels = [&](const char* key) -> const Json& {
    return list(object, key, lows.size(), lows.size());
  };
  const Json& highs = channels("channel_max");
  const Json& means = channels("channel_mean");
  const Json& squares = channels("channel_mean_square");
  for (std::size_t i = 0; i < lows.size(); ++i) {
    seen.channels.push_back({range_of(lows[i], highs[i]),
                             number(means[i], "a mean", -kMaskMagnitude, kMaskMagnitude),
                             number(squares[i], "a mean square", 0, std::pow(kMaskMagnitude, 2))});
  }
  return seen;
}

/// A range that is not the one that calibration chose is the user's own.
TensorStatistics entry_of(const Json& range, const Json* observed) {
  const Interval stated = range_of(range);
  TensorStatistics seen = observed != nullptr ? statistics_of(*observed) : TensorStatistics{};
  if (observed == nullptr || stated != range_of(member(*observed, "chosen"))) {
    require(stated.magnitude() > 0, "min and max are both zero, which leaves no steps");
    seen.range = stated;
    seen.is_fixed = true;
  }
  return seen;
}

std::string text_of(const Json& object, const char* key) {
  require(member(object, key).is_string(), "{} must be text", quote(key));
  return object[key].get<std::string>();
}

Json parse(const std::filesystem::path& path) {
  const std::string text = decode_text(map_file(path), "a profile");
  // The library would keep the last of two entries for one tensor, without a word.
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int kMaxDepth = 32;
    require(depth <= kMaxDepth, "it is nested more than {} deep", kMaxDepth);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event != Json::parse_event_t::key) return true;
    const std::string key = parsed.get<std::string>();
    require(keys.back().insert(key).second, "it has {} twice in one object", quote(key));
    return true;
  };
  try {
    return Json::parse(text, watch, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    invalid("it is no JSON in UTF-8: {}", printable(message.substr(message.find(']') + 2)));
  }
}

std::map<std::string, std::string> by_printable_name(const std::set<std::string>& names) {
  std::map<std::string, std::string> result;
  for (const std::string& name : names) result[printable(name)] = name;
  return result;
}

Calibration read_profile(const std::filesystem::path& path, const ProfiledModel& model,
                         const Notes& notes) {
  const Json root = parse(path);
  require(root.is_object() && root.contains("format") && root["format"] == kFormat,
          R"(it is no profile, which has "format": "{}"; `ingot calibrate` writes one)", kFormat);
  const std::int64_t version = count(member(root, "version"), "version");
  require(version == kVersion, "it has format version {}, and this Ingot reads version {}", version,
          kVersion);
  require(text_of(root, "model_hash") == model.hash,
          "it was made for another model: its model_hash is {}, and this model's is {}",
          quote(text_of(root, "model_hash")), quote(model.hash));

  Calibration result;
  if (root.contains("samples")) result.samples = count(root["samples"], "samples");
  if (root.contains("method")) {
    const Given method{text_of(root, "method")};
    result.rule.method = with_context([] { return "method"; },
                                      [&] { return OptionType<RangeMethod>::read(method); });
  }
  if (root.contains("percentile"))
    result.rule.percentile = number(root["percentile"], "percentile", 0, 100);
  check_rule(result.rule);
  if (root.contains("images")) result.image_recipe = ImageRecipe::parse(text_of(root, "images"));

  const auto needed = by_printable_name(model.quantized_tensors);
  const auto known = by_printable_name(model.all_tensors);
  const Json& ranges = member(root, "ranges");
  require(ranges.is_object(), "'ranges' must map the names of tensors to their min and max");
  for (const auto& [name, range] : ranges.items()) {
    const bool is_observed = root.contains("observed") && root["observed"].contains(name);
    const TensorStatistics entry = with_context(
        [&] { return "tensor " + quote(name); },
        [&] { return entry_of(range, is_observed ? &root["observed"][name] : nullptr); });
    if (needed.contains(name)) {
      result.profile[needed.at(name)] = entry;
    } else if (entry.is_fixed) {
      require(known.contains(name), "the model has no tensor {}", quote(name));
      notes(formatted("the tensor {} is not stored in 8 bits, so its range is not used",
                      quote(name)));
    }
  }
  return result;
}

}  // namespace

std::string profile_text(const Calibration& calibration, const std::string& hash) {
  std::vector<std::string> ranges;
  std::vector<std::string> observed;
  for (const auto& [name, seen] : calibration.profile) {
    const Interval chosen = choose_range(seen, calibration.rule);
    ranges.push_back(string_text(name) + ": " + range_text(chosen));
    observed.push_back(string_text(name) + ": " + observed_text(seen, chosen));
  }
  std::vector<std::string> members{R"("format": )" + string_text(kFormat),
                                   formatted(R"("version": {})", kVersion),
                                   R"("model_hash": )" + string_text(hash),
                                   formatted(R"("samples": {})", calibration.samples),
                                   R"("method": )" + string_text(name_of(calibration.rule.method)),
                                   formatted(R"("percentile": {})", calibration.rule.percentile)};
  if (calibration.image_recipe != ImageRecipe()) {
    members.push_back(R"("images": )" + string_text(to_string(calibration.image_recipe)));
  }
  members.push_back(R"("ranges": )" + object_text(ranges, 1));
  members.push_back(R"("observed": )" + object_text(observed, 1));
  return object_text(members, 0) + "\n";
}

std::optional<ImageRecipe> recipe_of_profiles(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& path : paths) {
    try {
      const Json root = parse(path);
      if (root.contains("images")) return ImageRecipe::parse(text_of(root, "images"));
    } catch (const Error&) {
      break;
    }
  }
  return std::nullopt;
}

Calibration read_profiles(const std::vector<std::filesystem::path>& paths,
                          const ProfiledModel& model, const Notes& notes) {
  Calibration merged;
  for (const std::filesystem::path& path : paths) {
    Calibration next = with_context([&] { return "profile " + quote(path.string()); },
                                    [&] { return read_profile(path, model, notes); });
    // A file of ranges alone says nothing of the method or the pictures.
    if (merged.samples == 0) std::swap(merged, next);
    require(next.samples == 0 || next.image_recipe == merged.image_recipe,
            "the pictures of the profile {} were preprocessed in another way than the first one's",
            quote(path.string()));
    merged.samples += next.samples;
    for (const auto& [name, seen] : next.profile) merge_into(merged.profile, name, seen);
  }
  return merged;
}

}  // namespace ingot
