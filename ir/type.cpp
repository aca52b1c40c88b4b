#include "ir/type.h"

#include "base/error.h"
#include "ir/convert.h"

namespace ingot {
namespace {

std::optional<Dims> common_dims(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  Dims common(a->size());
  for (std::size_t i = 0; i < common.size(); ++i) {
    if ((*a)[i] == (*b)[i]) common[i] = (*a)[i];
  }
  return common;
}

bool admits_tensor(const Type& type, const Tensor& tensor) {
  if (tensor.type() != type.element) return false;
  return !type.shape ||
         std::ranges::equal(*type.shape, tensor.shape(),
                            [](const Dim& dim, std::int64_t size) { return !differ(dim, size); });
}

}  // namespace

Type Type::of(const Datum& datum, const Type& declared) {
  Type type = declared.unshaped();
  if (datum.is_tensor()) type.shape = to_dims(datum.tensor().shape());
  return type;
}

std::optional<Extents> Type::extents() const {
  return is_tensor() && shape ? to_extents(*shape) : std::nullopt;
}

std::optional<Tensor> Type::known_tensor() const {
  if (!contents) return std::nullopt;
  const std::optional<Extents> sizes = extents();
  const std::optional<Extents> numbers = to_extents(*contents);
  if (!sizes || !numbers) return std::nullopt;
  return convert(Tensor::of<std::int64_t>(*sizes, *numbers), element);
}

bool Type::admits(const Datum& datum) const {
  if (datum.is_none()) return is_optional;
  if (datum.is_tensor()) return !is_sequence && admits_tensor(*this, datum.tensor());
  return is_sequence && datum.sequence().element == element &&
         (!shape || std::ranges::all_of(datum.sequence().items, [&](const Tensor& item) {
           return admits_tensor(*this, item);
         }));
}

Type either(const Type& a, const Type& b) {
  require(a.element == b.element && a.is_sequence == b.is_sequence,
          "one value cannot be both {} and {}", a, b);
  Type type{a.element, common_dims(a.shape, b.shape), std::nullopt, a.is_sequence,
            a.is_optional || b.is_optional};
  if (type.extents()) type.contents = common_dims(a.contents, b.contents);
  return type;
}

std::string to_string(const Type& type) {
  std::string text = to_string(type.element) + (type.shape ? to_string(*type.shape) : "[...]");
  if (type.is_sequence) text = "sequence<" + text + ">";
  return type.is_optional ? "optional<" + text + ">" : text;
}

bool contradict(const Type& a, const Type& b) {
  if (a.element != b.element || a.is_sequence != b.is_sequence) return true;
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, std::not_fn(differ));
}

}  // namespace ingot
