#include "pipeline/quantize/exclusion.h"

#include <fnmatch.h>

namespace ingot {
namespace {

std::set<std::string> matches(const Graph& graph, const std::string& selector) {
  std::set<std::string> exact;
  std::set<std::string> by_pattern;
  for_each_node(graph, [&](const Node& node) {
    for (const std::string& name : node.origins) {
      if (name == selector || node.op().name() == selector) exact.insert(name);
      if (::fnmatch(selector.c_str(), name.c_str(), 0) == 0) by_pattern.insert(name);
    }
  });
  // A name may hold the characters of a pattern.
  return exact.empty() ? by_pattern : exact;
}

}  // namespace

std::set<std::string> select_nodes(const Graph& original,
                                   const std::vector<std::string>& selectors) {
  std::set<std::string> selected;
  const auto select = [&](const std::string& selector) {
    std::set<std::string> found = matches(original, selector);
    const bool is_found = !found.empty();
    selected.merge(found);
    return is_found;
  };
  for (const std::string& selector : selectors) {
    require(!selector.empty(), "--exclude has an empty value");
    if (select(selector)) continue;
    for (const std::string& text : split(selector, ',')) {
      require(
          select(text),
          "--exclude {} matches no node; it takes a node's name, an operator type, or a pattern "
          "with * and ?, and `ingot inspect` lists the nodes",
          quote(text));
    }
  }
  return selected;
}

}  // namespace ingot
