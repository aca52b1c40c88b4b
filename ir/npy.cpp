#include "ir/npy.h"

#include <array>
#include <charconv>

#include "base/error.h"
#include "base/file_kind.h"
#include "ir/convert.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLengthOffset = kMagic.size() + 2;
constexpr std::string_view kMalformed = "its .npy header is malformed";

struct TypeCode {
  std::string_view code;
  ElementType type;
};

constexpr std::array<TypeCode, 12> kTypeCodes{{{"b1", ElementType::Bool},
                                               {"u1", ElementType::U8},
                                               {"u2", ElementType::U16},
                                               {"u4", ElementType::U32},
                                               {"u8", ElementType::U64},
                                               {"i1", ElementType::I8},
                                               {"i2", ElementType::I16},
                                               {"i4", ElementType::I32},
                                               {"i8", ElementType::I64},
                                               {"f2", ElementType::F16},
                                               {"f4", ElementType::F32},
                                               {"f8", ElementType::F64}}};

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary. This gives its text from the key's value onwards.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t position = header.find(key);
  require(position != std::string_view::npos, "{}: it has no {}", kMalformed, key);
  return skip(skip(header.substr(position + key.size()), "'\" "), ": ");
}

/// As in "<f4".
std::string_view read_descriptor(std::string_view header) {
  const std::string_view text = value_of(header, "descr");
  if (text.starts_with('[')) unsupported("it holds records, not plain numbers");
  const std::size_t end = text.find_first_of("'\"", 1);
  require(end != std::string_view::npos, "{}", kMalformed);
  return text.substr(1, end - 1);
}

ElementType type_of(std::string_view descriptor) {
  const std::string_view code = skip(descriptor, "<>|=");
  const auto* const found = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (found != kTypeCodes.end()) return found->type;
  if (code.starts_with('O')) {
    unsupported("it holds pickled Python objects; save a plain array of numbers");
  }
  unsupported("it holds the NumPy type {}; only real numbers and bools are read",
              quote(descriptor));
}

Extents read_shape(std::string_view header) {
  std::string_view text = value_of(header, "shape");
  require(text.starts_with('('), "{}", kMalformed);
  Extents shape;
  // Python 2 wrote an L after long integers.
  for (text = skip(text.substr(1), " "); !text.starts_with(')'); text = skip(text, "L, ")) {
    const auto [end, failure] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    require(failure == std::errc() && shape.back() >= 0, "{}", kMalformed);
    text.remove_prefix(end - text.data());
  }
  return shape;
}

bool is_fortran_order(std::string_view header) {
  const std::string_view text = value_of(header, "fortran_order");
  require(text.starts_with("True") || text.starts_with("False"), "{}", kMalformed);
  return text.starts_with("True");
}

/// Splits the file into its header and the rest.
std::string_view take_header(SharedBytes& file) {
  const std::string_view text = file.text();
  if (!is_npy(file)) refuse_file(file, "a .npy file");
  require(text.size() >= kLengthOffset + 4, "the file is truncated");
  const int version = static_cast<unsigned char>(text[kMagic.size()]);
  if (version < 1 || version > 3) unsupported("it has the unknown .npy version {}", version);
  const std::size_t start = kLengthOffset + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = start; i-- > kLengthOffset;) {
    length = (length << 8U) | static_cast<unsigned char>(text[i]);
  }
  require(length <= text.size() - start, "the file is truncated");
  file.bytes = file.bytes.subspan(start + length);
  return text.substr(start, length);
}

Tensor with_swapped_bytes(const Tensor& tensor) {
  Tensor swapped = tensor.clone();
  const std::size_t width = byte_width(tensor.type());
  for (std::size_t at = 0; at < swapped.byte_size(); at += width) {
    std::reverse(swapped.mutable_data() + at, swapped.mutable_data() + at + width);
  }
  return swapped;
}

Tensor read_elements(ElementType type, const Extents& shape, const SharedBytes& data) {
  const std::size_t size = byte_size(type, shape);
  require(data.bytes.size() >= size, "the file is truncated: {}{} needs {} bytes, but has {}", type,
          shape, size, data.bytes.size());
  require(data.bytes.size() == size, "{} more bytes follow its array {}{}; save one array a file",
          data.bytes.size() - size, type, shape);
  if (type == ElementType::Bool) {
    return convert(Tensor::wrap(ElementType::U8, shape, data.bytes.data()), type);
  }
  const Tensor tensor = Tensor::wrap(type, shape, data.bytes.data(), data.owner);
  const bool aligned = reinterpret_cast<std::uintptr_t>(tensor.data()) % byte_width(type) == 0;
  return aligned ? tensor.owned() : tensor.clone();
}

}  // namespace

bool is_npy(const SharedBytes& file) { return file.text().starts_with(kMagic); }

Tensor parse_npy(const SharedBytes& file) {
  SharedBytes data = file;
  const std::string_view header = take_header(data);
  const std::string_view descriptor = read_descriptor(header);
  const ElementType type = type_of(descriptor);
  Extents shape = read_shape(header);
  const bool is_reversed = is_fortran_order(header);
  if (is_reversed) std::ranges::reverse(shape);
  Tensor tensor = read_elements(type, shape, data);
  if (descriptor.starts_with('>')) tensor = with_swapped_bytes(tensor);
  if (!is_reversed) return tensor;
  Permutation reversal = identity_permutation(tensor.rank());
  std::ranges::reverse(reversal);
  return transposed(tensor, reversal);
}

Tensor read_npy(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  return with_context([&] { return printable(path.string()); }, [&] { return parse_npy(file); });
}

Tensor to_numpy_type(const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (type == ElementType::BF16 || kTinyFloats.contains(type)) {
    return convert(tensor, ElementType::F32);
  }
  if (!kTinyIntegers.contains(type)) return tensor;
  const bool is_signed = type == ElementType::I4 || type == ElementType::I2;
  return convert(tensor, is_signed ? ElementType::I8 : ElementType::U8);
}

std::string npy_header(const Tensor& tensor) {
  const auto* const found = std::ranges::find(kTypeCodes, tensor.type(), &TypeCode::type);
  if (found == kTypeCodes.end()) unsupported("NumPy has no type {}", tensor.type());
  constexpr std::int64_t kMaxNumpyRank = 64;
  if (tensor.rank() > kMaxNumpyRank) unsupported("NumPy has no arrays of rank {}", tensor.rank());
  std::vector<std::string> sizes;
  for (const std::int64_t size : tensor.shape()) sizes.push_back(std::to_string(size));
  std::string text = formatted("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                               byte_width(tensor.type()) == 1 ? '|' : '<', found->code, join(sizes),
                               tensor.rank() == 1 ? "," : "");
  const std::size_t used = kLengthOffset + 2 + text.size() + 1;
  text.append((kTensorAlignment - (used % kTensorAlignment)) % kTensorAlignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xffU),
                                       static_cast<char>(text.size() >> 8U)};
  return std::string(kMagic) + version_and_length + text;
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const Tensor stored = to_numpy_type(tensor);
  AtomicFile file(path);
  file.write(npy_header(stored));
  file.write(std::span(stored.data(), stored.byte_size()));
  file.commit();
}

}  // namespace ingot
