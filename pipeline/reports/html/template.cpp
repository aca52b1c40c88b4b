#include "pipeline/reports/html/template.h"

#include <inja/inja.hpp>

#include "base/text.h"

namespace ingot {
namespace {

void make_printable(nlohmann::json& value) {
  if (value.is_string()) value = printable(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (nlohmann::json& item : value) make_printable(item);
}

/// inja would look for its tags in the text.
inja::Template verbatim(std::string_view text) {
  inja::Template whole{std::string(text)};
  whole.root.nodes.push_back(std::make_shared<inja::TextNode>(0, text.size()));
  return whole;
}

}  // namespace

std::string fill_page(nlohmann::json data) {
  std::map<std::string_view, std::string_view> files{
#include "pipeline/reports/html/page_files_generated.h"
  };
  make_printable(data);
  std::string graphs = data.at("graphs").dump();
  // Only a string can hold the bracket, and there its escape means the same.
  files["graphs.json"] = graphs = join(split(graphs, '<'), "\\u003c");

  inja::Environment pages;
  pages.set_html_autoescape(true);
  pages.set_search_included_templates_in_files(false);
  pages.add_callback("parts", 1, [](const inja::Arguments& name) {
    return split(name.at(0)->get<std::string>(), '/');
  });
  pages.set_include_callback([&](const std::filesystem::path& /*folder*/, const std::string& name) {
    return name.ends_with(".html") ? pages.parse(files.at(name)) : verbatim(files.at(name));
  });
  return pages.render(files.at("page.html"), data);
}

}  // namespace ingot
