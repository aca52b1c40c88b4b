#include "ir/tensor.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "ir/error.h"
#include "ir/limits.h"

namespace ingot {
namespace {

/// About what a tiny tensor takes with its padding, shape and owner. A loop can hoard millions.
constexpr std::size_t kLeastClaim = 384;

class AlignedBlock {
 public:
  AlignedBlock(std::size_t bytes, std::size_t claimed) : claim_(claimed) {
    const std::size_t padded = ((bytes / kTensorAlignment) + 1) * kTensorAlignment;
    // Huge pages save page faults and misses in the address cache. Only whole ones are asked for,
    // so they cost no memory.
    constexpr std::size_t kHugePage = std::size_t{2} << 20U;
    const bool is_huge = padded >= kHugePage;
    // Small blocks are aligned by hand. glibc cuts splinters off an aligned block that can keep it
    // from being used again, and then each run's outputs take new memory.
    if (!is_huge) memory_ = std::malloc(padded + kTensorAlignment);
    if (is_huge && ::posix_memalign(&memory_, kHugePage, padded) != 0) memory_ = nullptr;
    if (memory_ == nullptr) unsupported("out of memory: a tensor needs {} bytes", bytes);
    if (is_huge) ::madvise(memory_, padded / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  AlignedBlock(const AlignedBlock&) = delete;
  AlignedBlock& operator=(const AlignedBlock&) = delete;
  ~AlignedBlock() { std::free(memory_); }

  std::byte* start() const {
    const std::size_t gap = -reinterpret_cast<std::uintptr_t>(memory_) % kTensorAlignment;
    return static_cast<std::byte*>(memory_) + gap;
  }

 private:
  MemoryClaim claim_;
  void* memory_ = nullptr;
};

}  // namespace

std::shared_ptr<std::byte> allocate_aligned(std::size_t bytes) {
  const auto block = std::make_shared<AlignedBlock>(bytes, std::max(bytes, kLeastClaim));
  return {block, block->start()};
}

std::shared_ptr<std::byte> allocate_uncounted(std::size_t bytes) {
  const auto block = std::make_shared<AlignedBlock>(bytes, 0);
  return {block, block->start()};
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
