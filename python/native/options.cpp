#include "python/native/options.h"

#include "python/native/arrays.h"

namespace ingot::python {
namespace {

std::string content_of(nb::handle bytes) {
  const auto text = nb::cast<nb::bytes>(bytes);
  return {text.c_str(), text.size()};
}

Given given_of(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return {nb::cast<bool>(value)};
  if (std::int64_t whole = 0; nb::try_cast(value, whole, /*convert=*/false)) return {whole};
  if (nb::isinstance<nb::float_>(value) || nb::isinstance<nb::int_>(value))
    return {nb::cast<double>(value)};
  if (nb::isinstance<nb::bytes>(value)) return {content_of(value)};
  Given::List items;
  if (nb::isinstance<nb::list>(value)) {
    for (const nb::handle item : value) items.push_back(given_of(item));
  } else if (nb::isinstance<nb::dict>(value)) {
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      items.push_back(given_of(item));
      if (!key.is_none()) items.back().key = content_of(key);
    }
  } else {
    return {std::any(borrow_tensor(value))};
  }
  return {std::move(items)};
}

}  // namespace

void set_options(const OptionList& options, const nb::dict& arguments) {
  for (const auto [name, value] : arguments) {
    const Option* option = options.find(to_text(name));
    if (option == nullptr) internal_fault("there is no option {}", quote(to_text(name)));
    option->set(given_of(value));
  }
}

}  // namespace ingot::python
