#include "importer/samples/rows/facts.h"

namespace ingot::rows {

Fact Step::placed(std::size_t output, Kind kind, const RowPlace& place) const {
  const Type& type = out[output];
  if (!type.is_tensor() || !type.shape || place.axis >= std::ssize(*type.shape)) {
    return joined(output);
  }
  Dims others = *type.shape;
  others.erase(others.begin() + place.axis);
  if ((*type.shape)[place.axis] != rows * place.outer * place.inner || !to_extents(others)) {
    return joined(output);
  }
  Fact fact{.kind = kind, .type = type, .place = place};
  if (kind == Kind::Numbered) fact.obstacle = formatted("{} gives the position of a row", node);
  return fact;
}

Fact Step::joined(std::size_t output) const {
  Fact fact{.kind = Kind::Joined, .type = out[output]};
  std::string_view deed = "may join the rows";
  for (const Fact* input : inputs) {
    if (input == nullptr) continue;
    if (input->kind == Kind::Joined) {
      fact.obstacle = input->obstacle;
      return fact;
    }
    if (input->kind == Kind::Numbered) deed = "uses the position of a row";
  }
  const auto is_count = [](const Fact* input) {
    return input == nullptr || input->kind == Kind::Shared || input->kind == Kind::Counted;
  };
  if (std::ranges::all_of(inputs, is_count)) deed = "uses the number of rows";
  if (node.op().has(Trait::Opaque)) deed = "is random or a custom operator";
  fact.obstacle = formatted("{} {}", node, deed);
  return fact;
}

Facts Step::all_joined() const {
  Facts facts;
  for (std::size_t output = 0; output < out.size(); ++output) facts.push_back(joined(output));
  return facts;
}

}  // namespace ingot::rows
