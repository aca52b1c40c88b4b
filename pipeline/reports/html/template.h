// Fills the page's templates. Data reaches the page only through here, and always as text.
//
//   {{key}}               a string or number, escaped; or an object, as JSON that no tag can end
//   {{~key}}              the same, and a line may break after each slash
//   {{#key}}..{{/key}}    once for each item of a list, or once if the key is there and not empty
//   {{^key}}..{{/key}}    once if the former would give nothing
//   {{.}}                 the item itself
//   {{>file}}             another of the files; only one that ends in .html is a template
//
// A key is looked up in the innermost item first.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ingot {

using TemplateFiles = std::map<std::string_view, std::string_view>;

/// Control characters and broken UTF-8 in the data are escaped as `printable` does it.
std::string fill_template(const TemplateFiles& files, std::string_view name,
                          const nlohmann::json& data);

}  // namespace ingot
