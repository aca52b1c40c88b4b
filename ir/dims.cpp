#include "base/error.h"
#include "ir/dim.h"

namespace ingot {

Dims to_dims(const Extents& extents) { return {extents.begin(), extents.end()}; }

std::optional<Extents> to_extents(const Dims& dims) {
  Extents extents;
  extents.reserve(dims.size());
  for (const Dim& dim : dims) {
    if (!dim.is_number()) return std::nullopt;
    extents.push_back(dim.number());
  }
  return extents;
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

Dims broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  const std::size_t added = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    Dim& dim = result[axis + added];
    require(dim == 1 || shorter[axis] == 1 || !differ(dim, shorter[axis]),
            "the shapes {} and {} do not broadcast", a, b);
    dim = broadcast(dim, shorter[axis]);
  }
  return result;
}

Dim unify(const Dim& a, const Dim& b, std::string_view what) {
  require(!differ(a, b), "{} must agree, but are {} and {}", what, a, b);
  return b.is_number() || a.is_unknown() ? b : a;
}

std::string to_string(const Dims& dims) {
  std::vector<std::string> parts;
  parts.reserve(dims.size());
  for (const Dim& dim : dims) parts.push_back(to_string(dim));
  return "[" + join(parts) + "]";
}

}  // namespace ingot
