#include "ir/tensor_list.h"

#include <atomic>

#include "base/error.h"

namespace ingot {

/// Each list that shares it is a prefix of the slots. A slot is written once.
struct TensorList::Storage {
  explicit Storage(std::size_t capacity) : slots(capacity) {}

  /// Only the first list to ask, on any thread, gets the slot after its end.
  bool claim(std::size_t slot) {
    return slot < slots.size() && claimed.compare_exchange_strong(slot, slot + 1);
  }

  std::vector<Tensor> slots;
  std::atomic<std::size_t> claimed = 0;
};

TensorList::TensorList(const std::vector<Tensor>& items)
    : storage_(std::make_shared<Storage>(items.size())) {
  for (const Tensor& item : items) push_back(item);
}

const Tensor* TensorList::begin() const { return storage_ ? storage_->slots.data() : nullptr; }

void TensorList::push_back(const Tensor& item) {
  if (!empty()) {
    require(item.type() == front().type(), "a sequence of {} cannot hold {}", front().type(), item);
  }
  Tensor own = item.owned();
  if (!storage_ || !storage_->claim(size_)) {
    auto larger = std::make_shared<Storage>((2 * size_) + 1);
    std::copy(begin(), end(), larger->slots.begin());
    larger->claimed = size_ + 1;
    storage_ = std::move(larger);
  }
  storage_->slots[size_++] = std::move(own);
}

}  // namespace ingot
