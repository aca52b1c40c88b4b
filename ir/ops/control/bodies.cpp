#include "ir/ops/control/bodies.h"

#include "base/error.h"

namespace ingot {
namespace {

/// Whether `wide`, which is `either` of `narrow` and something else, says less than it.
bool is_wider(const Type& wide, const Type& narrow) {
  if (wide.is_optional != narrow.is_optional) return true;
  if (!wide.shape) return narrow.shape.has_value();
  return std::ranges::count_if(*wide.shape, &Dim::is_unknown) >
         std::ranges::count_if(*narrow.shape, &Dim::is_unknown);
}

}  // namespace

Types input_types_from(const Operands& in, std::size_t first) {
  Types types;
  for (std::size_t i = first; i < in.size(); ++i) {
    types.push_back(in.type(i));
    types.back().contents = in.tracked(i);
  }
  return types;
}

std::vector<Datum> inputs_from(Inputs in, std::size_t first) {
  std::vector<Datum> data;
  for (std::size_t i = first; i < in.size(); ++i) data.push_back(in.datum(i));
  return data;
}

void require_tensor_of(const Type& type, ElementType element, std::string_view what) {
  require(type.is_tensor() && type.element == element, "{} must be one {}, but is {}", what,
          element, type);
}

std::optional<bool> known_condition(const std::optional<Dims>& contents) {
  if (!contents || contents->size() != 1 || !contents->front().is_number()) return std::nullopt;
  return contents->front().number() != 0;
}

bool condition_of(const Datum& datum) {
  const Tensor& tensor = datum.tensor();
  require(tensor.size() == 1, "a condition must have one element, but is {}", tensor);
  return tensor.values<bool>().front();
}

Types infer_iterations(const Operands& in, Types& inputs, Carried carried) {
  for (std::size_t i = 0; i < carried.count; ++i) inputs[carried.first_input + i].contents.reset();
  while (true) {
    Types results = in.infer_body(0, inputs);
    require(results.size() >= carried.first_output + carried.count,
            "the body must have at least {}, but has {}",
            counted(carried.first_output + carried.count, "output"), results.size());
    bool widened = false;
    for (std::size_t i = 0; i < carried.count; ++i) {
      Type& type = inputs[carried.first_input + i];
      Type wide = either(type, results[carried.first_output + i]);
      widened |= is_wider(wide, type);
      type = std::move(wide);
    }
    if (!widened) return results;
  }
}

Type stacked_type(const Type& result, const Dim& count, std::int64_t axis) {
  require(result.is_tensor(), "a scan output must be a tensor, but is {}", result);
  Type type{result.element, result.shape};
  if (type.shape) {
    const std::int64_t place = normalize_axis(axis, std::ssize(*type.shape) + 1);
    type.shape->insert(type.shape->begin() + place, count);
  }
  return type;
}

Tensor empty_stack(const Type& result, std::int64_t axis) {
  const Dims dims = stacked_type(result, 0, axis).shape.value_or(Dims{0});
  Extents shape;
  for (const Dim& dim : dims) shape.push_back(dim.is_number() ? dim.number() : 0);
  return Tensor::zeros(result.element, std::move(shape));
}

}  // namespace ingot
