// A dense row-major array. Copies of a Tensor share their elements; only its maker writes them.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "ir/element_type.h"
#include "ir/extents.h"

namespace ingot {

/// Raises Invalid on overflow.
std::size_t byte_size(ElementType type, std::span<const std::int64_t> shape);

/// Call it before allocating.
void require_within_tensor_limit(ElementType type, std::span<const std::int64_t> shape);

class Tensor {
 public:
  /// No tensor at all: its type is Undefined.
  Tensor() = default;

  static Tensor uninitialized(ElementType type, Extents shape);
  static Tensor zeros(ElementType type, Extents shape);

  /// Uses `data`, which must be aligned for the type, in place. `owner` keeps it alive; without
  /// one the tensor is borrowed, and valid only as long as the caller says.
  static Tensor wrap(ElementType type, Extents shape, const void* data,
                     std::shared_ptr<const void> owner = nullptr);

  template <class T>
  static Tensor of(Extents shape, const std::vector<T>& values) {
    Tensor tensor = uninitialized(element_type_of<T>(), std::move(shape));
    tensor.require_size(values.size());
    std::copy(values.begin(), values.end(), tensor.mutable_values<T>().begin());
    return tensor;
  }
  template <class T>
  static Tensor vector(const std::vector<T>& values) {
    return of<T>({std::ssize(values)}, values);
  }
  template <class T>
  static Tensor scalar(T value) {
    return of<T>({}, {value});
  }

  ElementType type() const { return type_; }
  const Extents& shape() const { return shape_; }
  std::int64_t rank() const { return std::ssize(shape_); }
  std::int64_t size() const { return size_; }
  std::size_t byte_size() const { return size_ * byte_width(type_); }

  const std::byte* data() const { return data_; }
  std::byte* mutable_data() { return data_; }

  /// The elements. Raises Invalid unless T is the tensor's type.
  template <class T>
  std::span<const T> values() const {
    require_type(element_type_of<T>());
    return bits<T>();
  }
  template <class T>
  std::span<T> mutable_values() {
    require_type(element_type_of<T>());
    return mutable_bits<T>();
  }

  /// The elements as any T of the same byte width.
  template <class T>
  std::span<const T> bits() const {
    return {reinterpret_cast<const T*>(data_), static_cast<std::size_t>(size_)};
  }
  template <class T>
  std::span<T> mutable_bits() {
    return {reinterpret_cast<T*>(data_), static_cast<std::size_t>(size_)};
  }

  /// The same elements under another shape of equal size.
  Tensor reshaped(Extents shape) const;

  /// The rows [first, first + count) of axis 0, sharing their elements.
  Tensor rows(std::int64_t first, std::int64_t count) const;

  Tensor clone() const;

  /// This tensor, or a clone if it is borrowed. Call it on whatever you keep.
  Tensor owned() const { return owner_ ? *this : clone(); }

  /// Overwrites the elements with those of a tensor of the same type and size.
  void copy_from(const Tensor& source);

  /// Equal in type, shape and every bit.
  bool operator==(const Tensor& other) const;

 private:
  void require_type(ElementType wanted) const;
  void require_size(std::size_t wanted) const;

  ElementType type_ = ElementType::Undefined;
  Extents shape_;
  std::int64_t size_ = 0;
  std::byte* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

/// As in "f32[1, 3]".
std::string to_string(const Tensor& tensor);

}  // namespace ingot
