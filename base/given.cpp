#include "base/given.h"

namespace ingot {

bool Given::truth() const {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  require(text() == "true" || text() == "false", "{} is not True or False", quote(text()));
  return text() == "true";
}

std::string Given::text() const {
  if (const auto* truth = std::get_if<bool>(&value)) return formatted("{}", *truth);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return formatted("{}", *whole);
  if (const auto* real = std::get_if<double>(&value)) return formatted("{}", *real);
  if (const auto* list = std::get_if<List>(&value)) {
    require(list->size() == 1, "it takes one value, but got {}", list->size());
    return list->front().text();
  }
  const auto* text = std::get_if<std::string>(&value);
  require(text != nullptr, "it takes no array");
  require(!text->empty(), "the value is empty");
  return *text;
}

std::string Given::word() const {
  const std::string all = text();
  return all.substr(std::min(all.find_first_not_of(" +"), all.size()));
}

Given::List Given::items() const {
  const auto* list = std::get_if<List>(&value);
  return list != nullptr ? *list : List(1, *this);
}

Given::List Given::parts(char separator) const {
  List parts;
  for (const Given& item : items()) {
    if (const auto* text = std::get_if<std::string>(&item.value)) {
      for (std::string& part : split(*text, separator)) parts.push_back({std::move(part)});
    } else {
      parts.push_back(item);
    }
  }
  return parts;
}

Given::List Given::entries(bool last) const {
  List entries = items();
  for (Given& entry : entries) {
    auto* text = std::get_if<std::string>(&entry.value);
    if (entry.key || text == nullptr) continue;
    const std::size_t sign = last ? text->rfind('=') : text->find('=');
    if (sign == std::string::npos) continue;
    entry.key = text->substr(0, sign);
    text->erase(0, sign + 1);
  }
  return entries;
}

const std::string& Given::name() const {
  if (!key) invalid("it takes a name, '=' and a value, but got {}", quote(text()));
  return *key;
}

}  // namespace ingot
