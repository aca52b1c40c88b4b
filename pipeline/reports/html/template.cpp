#include "pipeline/reports/html/template.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "ir/error.h"

namespace ingot {
namespace {

using nlohmann::json;

constexpr std::string_view kOpening = "{{";
constexpr std::string_view kClosing = "}}";

void make_printable(json& value) {
  if (value.is_string()) value = printable(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (json& item : value) make_printable(item);
}

bool is_present(const json* value) {
  return value != nullptr && !value->empty() && *value != false &&
         !(value->is_string() && value->get_ref<const std::string&>().empty());
}

class Filler {
 public:
  Filler(const TemplateFiles& files, const json& data) : files_(files), scopes_{&data} {}

  void include(std::string_view name) {
    const auto file = files_.find(name);
    if (file == files_.end()) internal_fault("the report has no file {}", quote(name));
    if (name.ends_with(".html")) {
      fill(file->second);
    } else {
      page_ += file->second;
    }
  }

  std::string take_page() { return std::move(page_); }

 private:
  /// Returns the text before the mark, and leaves what follows it.
  static std::string_view take_until(std::string_view& text, std::string_view mark) {
    const std::size_t at = text.find(mark);
    if (at == std::string_view::npos) internal_fault("the report's template lacks {}", mark);
    return std::exchange(text, text.substr(at + mark.size())).substr(0, at);
  }

  void fill(std::string_view text) {
    while (text.find(kOpening) != std::string_view::npos) {
      page_ += take_until(text, kOpening);
      const std::string_view tag = take_until(text, kClosing);
      if (tag.starts_with('>')) {
        include(tag.substr(1));
      } else if (tag.starts_with('#') || tag.starts_with('^')) {
        const std::string_view body = take_until(text, formatted("{{{{/{}}}}}", tag.substr(1)));
        const json* value = look_up(tag.substr(1));
        if (tag.starts_with('#') && is_present(value)) repeat(body, *value);
        if (tag.starts_with('^') && !is_present(value)) fill(body);
      } else if (tag.starts_with('~')) {
        insert(tag.substr(1), "<wbr>");
      } else {
        insert(tag);
      }
    }
    page_ += text;
  }

  void repeat(std::string_view body, const json& value) {
    if (value.is_array()) {
      for (const json& item : value) repeat(body, item);
      return;
    }
    scopes_.push_back(&value);
    fill(body);
    scopes_.pop_back();
  }

  const json* look_up(std::string_view key) const {
    if (key == ".") return scopes_.back();
    for (const json* scope : scopes_ | std::views::reverse) {
      if (const auto found = scope->find(key); found != scope->end()) return &*found;
    }
    return nullptr;
  }

  void insert(std::string_view key, std::string_view after_slash = "") {
    const json* value = look_up(key);
    if (value == nullptr) internal_fault("the report has no value for {}", quote(key));
    if (value->is_structured()) {
      json printed = *value;
      make_printable(printed);
      // Only a string can hold the bracket, and there its escape means the same.
      for (const char c : printed.dump()) c == '<' ? page_ += "\\u003c" : page_ += c;
      return;
    }
    constexpr std::string_view kMarkup = "<>&\"'";
    for (const char c : value->is_string() ? printable(value->get<std::string>()) : value->dump()) {
      kMarkup.find(c) == std::string_view::npos ? page_ += c : page_ += formatted("&#{};", int{c});
      if (c == '/') page_ += after_slash;
    }
  }

  const TemplateFiles& files_;
  std::vector<const json*> scopes_;
  std::string page_;
};

}  // namespace

std::string fill_template(const TemplateFiles& files, std::string_view name, const json& data) {
  Filler filler(files, data);
  filler.include(name);
  return filler.take_page();
}

}  // namespace ingot
