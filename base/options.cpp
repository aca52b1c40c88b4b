#include "base/options.h"

#include <algorithm>

namespace ingot {
namespace {

thread_local OptionList* listener = nullptr;

}  // namespace

std::string Option::keyword() const {
  std::string name(long_flag().substr(long_flag().find_first_not_of('-')));
  std::ranges::replace(name, '-', '_');
  return name;
}

void Option::set(const Given& given) const {
  const auto work = [&] {
    if (extras.range) {
      const auto [least, most] = *extras.range;
      const auto number = given.number<std::int64_t>();
      require(number >= least && number <= most, "{} is not from {} to {}", number, least, most);
    }
    read(given, field);
  };
  with_context([&] { return std::string(long_flag()); }, work);
}

OptionList::OptionList() { listener = this; }

void OptionList::hear(const Option& option) {
  if (listener != nullptr) listener->options_.push_back(option);
}

void OptionList::close() const {
  if (listener == this) listener = nullptr;
}

const Option* OptionList::find(std::string name) const {
  std::ranges::replace(name, '-', '_');
  const auto found = std::ranges::find(options_, name, &Option::keyword);
  return found != options_.end() ? &*found : nullptr;
}

std::string OptionList::describe() const {
  std::string text;
  for (const Option& it : options_) {
    text += formatted("{}\t{}\t{}\t{}\t{}\t{}\n", it.flag, it.form, it.help, it.extras.group,
                      it.extras.is_keyword ? it.keyword() : "",
                      it.extras.python.empty() ? it.python() : std::string(it.extras.python));
  }
  return text;
}

}  // namespace ingot
