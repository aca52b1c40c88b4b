#include <cstring>

#include "base/file_kind.h"
#include "base/limits.h"
#include "importer/onnx/protos.h"
#include "ir/convert.h"
#include "ir/dispatch.h"

namespace ingot {
namespace {

std::size_t stored_bytes(ElementType type, const Extents& shape) {
  return ceil_divide(checked_multiply(element_count(shape), bit_width(type)), 8);
}

/// Types below 8 bits are stored several to a byte, the first in the lowest bits.
Tensor unpack(ElementType type, Extents shape, std::span<const std::byte> packed) {
  Tensor tensor = Tensor::uninitialized(type, std::move(shape));
  const int bits = bit_width(type);
  const bool is_signed = type == ElementType::I4 || type == ElementType::I2;
  std::int64_t position = 0;
  for (std::int8_t& element : tensor.mutable_bits<std::int8_t>()) {
    const int field = (std::to_integer<int>(packed[position / 8]) >> (position % 8)) % (1 << bits);
    element =
        static_cast<std::int8_t>(is_signed && field >> (bits - 1) ? field - (1 << bits) : field);
    position += bits;
  }
  return tensor;
}

Tensor from_bytes(ElementType type, Extents shape, const SharedBytes& data) {
  require(data.bytes.size() == stored_bytes(type, shape), "{}{} needs {} bytes, but has {}", type,
          shape, stored_bytes(type, shape), data.bytes.size());
  if (bit_width(type) < 8) return unpack(type, std::move(shape), data.bytes);
  if (type == ElementType::Bool) {
    return convert(Tensor::wrap(ElementType::U8, std::move(shape), data.bytes.data()), type);
  }
  const bool aligned = reinterpret_cast<std::uintptr_t>(data.bytes.data()) % byte_width(type) == 0;
  const Tensor tensor = Tensor::wrap(type, std::move(shape), data.bytes.data(), data.owner);
  return aligned ? tensor.owned() : tensor.clone();
}

std::size_t byte_count(const std::string& text) {
  const std::optional<std::size_t> number = parse_number<std::size_t>(text);
  require(number.has_value(), "its external data has the offset or length {}", quote(text));
  return *number;
}

/// Judges the location as written. Symbolic links are followed, since model caches are made of
/// them.
SharedBytes read_external(const onnx::TensorProto& proto, std::size_t needed,
                          const std::filesystem::path& folder) {
  std::string name;
  std::size_t offset = 0;
  std::size_t length = needed;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") name = entry.value();
    if (entry.key() == "offset") offset = byte_count(entry.value());
    if (entry.key() == "length") length = byte_count(entry.value());
  }
  require(!name.empty() && name.find('\0') == std::string::npos,
          "its external data has no valid location");
  const std::filesystem::path location = std::filesystem::path(name).lexically_normal();
  require(!location.has_root_path() && *location.begin() != "..",
          "its external data at {} lies outside the model's folder", quote(name));
  const std::filesystem::path path = folder / location;
  const std::size_t size = size_of_file(path);
  if (const SharedBytes start = read_file(path, 0, kTellsTheKind); is_git_lfs_pointer(start)) {
    with_context([&] { return quote(name); }, [&] { refuse_file(start, "tensor data"); });
  }
  require(offset <= size && length <= size - offset,
          "its {} bytes at offset {} lie beyond the end of {}, which has {}", length, offset,
          quote(name), size);
  return read_file(path, offset, length);
}

/// The bytes that `raw_data` would hold, from a field of wider or equally wide numbers.
template <class Field>
Tensor from_field(ElementType type, Extents shape, const Field& field) {
  const std::size_t width = byte_width(type);
  require(field.size() * width == stored_bytes(type, shape), "{}{} has {} stored values", type,
          shape, field.size());
  const std::shared_ptr<std::byte> bytes = allocate_aligned(field.size() * width);
  for (int i = 0; i < field.size(); ++i) std::memcpy(bytes.get() + (i * width), &field[i], width);
  return from_bytes(type, std::move(shape), {{bytes.get(), field.size() * width}, bytes});
}

Tensor take_elements(onnx::TensorProto& proto, const std::filesystem::path& folder) {
  const ElementType type = element_type_from_number(proto.data_type());
  require_supported_rank(proto.dims_size());
  const Extents shape(proto.dims().begin(), proto.dims().end());
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    return from_bytes(type, shape, read_external(proto, stored_bytes(type, shape), folder));
  }
  if (!proto.raw_data().empty()) {
    const auto raw = std::make_shared<std::string>(std::move(*proto.mutable_raw_data()));
    return from_bytes(type, shape, {std::as_bytes(std::span(*raw)), raw});
  }
  switch (type) {
    case ElementType::F32:
      return from_field(type, shape, proto.float_data());
    case ElementType::F64:
      return from_field(type, shape, proto.double_data());
    case ElementType::I64:
      return from_field(type, shape, proto.int64_data());
    case ElementType::U32:
    case ElementType::U64:
      return from_field(type, shape, proto.uint64_data());
    default:
      return from_field(type, shape, proto.int32_data());
  }
}

}  // namespace

Tensor take_tensor(onnx::TensorProto& proto, const std::filesystem::path& folder) {
  return with_context([&] { return "tensor " + quote(proto.name()); },
                      [&] { return take_elements(proto, folder); });
}

Tensor take_sparse_tensor(onnx::SparseTensorProto& proto, const std::filesystem::path& folder) {
  const Tensor values = take_tensor(*proto.mutable_values(), folder);
  const Tensor indices = take_tensor(*proto.mutable_indices(), folder);
  Tensor dense = Tensor::zeros(values.type(), {proto.dims().begin(), proto.dims().end()});
  // An index is either one offset or a whole coordinate.
  const Extents bounds = indices.rank() == 1 ? Extents{dense.size()} : dense.shape();
  require(indices.size() == values.size() * std::ssize(bounds),
          "a sparse tensor has the values {} and the indices {}", values, indices);
  const Extents strides = strides_of(bounds);
  dispatch_width(values.type(), [&]<class T>() {
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const auto index = indices.values<std::int64_t>().subspan(i * bounds.size(), bounds.size());
      require(
          std::ranges::equal(index, bounds,
                             [](std::int64_t at, std::int64_t end) { return at >= 0 && at < end; }),
          "a sparse tensor's index lies outside its shape {}", dense.shape());
      dense.mutable_bits<T>()[offset_of(index, strides)] = values.bits<T>()[i];
    }
  });
  return dense;
}

}  // namespace ingot
