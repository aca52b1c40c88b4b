#include "ir/tensor.h"

#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace ingot {
namespace {

/// An empty tensor takes no memory, but kernels still walk along its other axes.
void require_few_empty_rows(std::span<const std::int64_t> shape) {
  std::int64_t rows = 1;
  for (const std::int64_t extent : shape) rows *= std::max<std::int64_t>(extent, 1);
  if (std::cmp_less_equal(rows, max_tensor_bytes())) return;
  unsupported("the empty tensor {} has {} rows, but the limit is {}; --max-memory changes it",
              Extents(shape.begin(), shape.end()), rows, max_tensor_bytes());
}

}  // namespace

void require_within_tensor_limit(ElementType type, std::span<const std::int64_t> shape) {
  const std::size_t bytes = byte_size(type, shape);
  if (bytes == 0) require_few_empty_rows(shape);
  if (bytes <= max_tensor_bytes()) return;
  require_within_tensor_limit(
      bytes, formatted("a tensor {}{}", type, Extents(shape.begin(), shape.end())));
}

std::size_t byte_size(ElementType type, std::span<const std::int64_t> shape) {
  return checked_multiply(element_count(shape), static_cast<std::int64_t>(byte_width(type)));
}

Tensor Tensor::uninitialized(ElementType type, Extents shape) {
  require_within_tensor_limit(type, shape);
  const std::shared_ptr<std::byte> memory = allocate_aligned(ingot::byte_size(type, shape));
  return wrap(type, std::move(shape), memory.get(), memory);
}

Tensor Tensor::zeros(ElementType type, Extents shape) {
  Tensor tensor = uninitialized(type, std::move(shape));
  std::memset(tensor.data_, 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::wrap(ElementType type, Extents shape, const void* data,
                    std::shared_ptr<const void> owner) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.size_ = element_count(shape);
  tensor.shape_ = std::move(shape);
  tensor.data_ = static_cast<std::byte*>(const_cast<void*>(data));
  tensor.owner_ = std::move(owner);
  return tensor;
}

Tensor Tensor::reshaped(Extents shape) const {
  require(element_count(shape) == size_, "cannot reshape {} to {}", shape_, shape);
  return wrap(type_, std::move(shape), data_, owner_);
}

Tensor Tensor::rows(std::int64_t first, std::int64_t count) const {
  require(rank() > 0 && first >= 0 && count >= 0 && count <= shape_[0] - first,
          "{} has no {} rows from row {}", *this, count, first);
  Extents shape = shape_;
  shape[0] = count;
  const std::size_t row_bytes = ingot::byte_size(type_, std::span(shape_).subspan(1));
  return wrap(type_, std::move(shape), data_ + (first * row_bytes), owner_);
}

Tensor Tensor::clone() const {
  if (type_ == ElementType::Undefined) return {};
  Tensor copy = uninitialized(type_, shape_);
  copy.copy_from(*this);
  return copy;
}

void Tensor::copy_from(const Tensor& source) {
  source.require_type(type_);
  source.require_size(size_);
  if (size_ > 0 && data_ != source.data_) std::memcpy(data_, source.data_, byte_size());
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && shape_ == other.shape_ &&
         (size_ == 0 || data_ == other.data_ || std::memcmp(data_, other.data_, byte_size()) == 0);
}

void Tensor::require_type(ElementType wanted) const {
  require(type_ == wanted, "expected a tensor of {}, found {}", wanted, *this);
}

void Tensor::require_size(std::size_t wanted) const {
  require(static_cast<std::size_t>(size_) == wanted, "expected {} elements, found {}", wanted,
          *this);
}

std::string to_string(const Tensor& tensor) {
  return to_string(tensor.type()) + to_string(tensor.shape());
}

}  // namespace ingot
