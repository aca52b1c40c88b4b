#include "python/native/arrays.h"

#include <nanobind/ndarray.h>

namespace ingot::python {
namespace {

std::optional<nb::dlpack::dtype> numpy_type(ElementType type) {
  using Code = nb::dlpack::dtype_code;
  const auto with_code = [&](Code code) {
    return nb::dlpack::dtype{static_cast<std::uint8_t>(code),
                             static_cast<std::uint8_t>(8 * byte_width(type)), 1};
  };
  if (kFloats.contains(type) && type != ElementType::BF16) return with_code(Code::Float);
  if (kSignedIntegers.contains(type)) return with_code(Code::Int);
  if (kUnsignedIntegers.contains(type)) return with_code(Code::UInt);
  if (kBooleans.contains(type)) return with_code(Code::Bool);
  return std::nullopt;
}

}  // namespace

Tensor borrow_tensor(nb::handle array) {
  static const std::vector<ElementType> types = kAllTypes.members();
  nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu> view;
  if (nb::try_cast(array, view, /*convert=*/false)) {
    for (const ElementType type : types) {
      if (numpy_type(type) != view.dtype()) continue;
      return Tensor::wrap(type, {view.shape_ptr(), view.shape_ptr() + view.ndim()}, view.data());
    }
  }
  invalid("Ingot takes no array of {}", to_text(nb::getattr(array, "dtype")));
}

nb::object to_array(Tensor tensor) {
  const std::optional<nb::dlpack::dtype> type = numpy_type(tensor.type());
  if (!type) unsupported("NumPy has no type for {}", tensor.type());
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  std::byte* const data = tensor.mutable_data();
  const nb::capsule owner(new Tensor(std::move(tensor)),
                          [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, *type).cast();
}

}  // namespace ingot::python
