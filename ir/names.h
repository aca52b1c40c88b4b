// What a model's names give away.
#pragma once

#include <string>
#include <string_view>

namespace ingot {

/// Whether the name holds the lower-case word, in any case.
bool mentions(std::string name, std::string_view word);

}  // namespace ingot
