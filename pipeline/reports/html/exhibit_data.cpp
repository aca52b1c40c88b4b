// For samples.html.

#include "pipeline/reports/html/page_data.h"

namespace ingot {
namespace {

nlohmann::json sketch_data(const Sketch& sketch, std::string_view caption) {
  nlohmann::json data{{"caption", caption},
                      {"box", formatted("0 0 {} {:.1f}", Sketch::kWidth, sketch.height)},
                      {"shapes", nlohmann::json::array()},
                      {"labels", nlohmann::json::array()}};
  for (const auto& [path, hue] : sketch.shapes)
    data["shapes"].push_back({{"path", path}, {"hue", hue}});
  for (const auto& [x, y, text] : sketch.labels)
    data["labels"].push_back(
        {{"x", formatted("{:.1f}", x)}, {"y", formatted("{:.1f}", y)}, {"text", text}});
  return data;
}

}  // namespace

void add_exhibits(const Study& study, nlohmann::json& page) {
  nlohmann::json outputs;
  for (const Exhibition& exhibition : study.exhibitions) {
    nlohmann::json samples;
    for (const Exhibit& exhibit : exhibition.exhibits) {
      samples.push_back(
          {{"name", exhibit.sample},
           {"figure", exhibit.figure},
           {"form", exhibit.form},
           {"sides",
            {sketch_data(exhibit.sides[0], "original"),
             sketch_data(exhibit.sides[1], study.is_quantized ? "quantized" : "model")}}});
    }
    outputs.push_back({{"name", exhibition.output}, {"samples", samples}});
  }
  page["exhibits"] = outputs;
  page["exhibited_of"] =
      counted(study.sample_count, study.is_generated ? "generated sample" : "sample");
}

}  // namespace ingot
