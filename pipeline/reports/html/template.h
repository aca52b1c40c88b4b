// Fills the page's templates with inja. Data reaches the page only through here, and always as
// text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ingot {

/// Files of page/ that end in .html are templates, and the others are included as they are. So is
/// "graphs.json": the data's `graphs`, as JSON that no tag can end. Markup in a string is escaped,
/// and so are control characters and broken UTF-8, as `printable` does it.
std::string fill_page(nlohmann::json data);

}  // namespace ingot
