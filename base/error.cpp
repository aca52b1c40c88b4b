#include "base/error.h"

namespace ingot {

void raise_error(ErrorKind kind, std::string message) { throw Error(kind, std::move(message)); }

}  // namespace ingot
