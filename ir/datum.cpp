#include "ir/datum.h"

#include "base/error.h"

namespace ingot {

Datum::Datum(Sequence sequence) {
  if (!sequence.items.empty()) {
    require(sequence.items.front().type() == sequence.element, "a sequence of {} cannot hold {}",
            sequence.element, sequence.items.front());
  }
  content_ = std::move(sequence);
}

const Tensor& Datum::tensor() const {
  require(is_tensor(), "expected a tensor, found {}", *this);
  return std::get<Tensor>(content_);
}

Tensor& Datum::tensor() {
  require(is_tensor(), "expected a tensor, found {}", *this);
  return std::get<Tensor>(content_);
}

const Sequence& Datum::sequence() const {
  require(is_sequence(), "expected a sequence, found {}", *this);
  return std::get<Sequence>(content_);
}

std::string to_string(const Datum& datum) {
  if (datum.is_none()) return "an empty optional";
  if (datum.is_tensor()) return to_string(datum.tensor());
  return formatted("a sequence of {} {} tensors", datum.sequence().items.size(),
                   datum.sequence().element);
}

}  // namespace ingot
