// The value of an enumeration that a user named.
#pragma once

#include <algorithm>

#include "ir/attribute.h"
#include "ir/error.h"

namespace ingot {

/// Raises Invalid, naming `what` and the choices, for any other text.
template <NamedEnum Enum>
Enum choice(std::string_view what, std::string_view text) {
  constexpr auto kNames = names_of(Enum{});
  const auto found = std::ranges::find(kNames, text);
  require(found != kNames.end(), "{} must be one of {}, but is {}", what,
          join({kNames.begin(), kNames.end()}), quote(text));
  return static_cast<Enum>(found - kNames.begin());
}

}  // namespace ingot
