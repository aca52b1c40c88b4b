#include "ir/operands.h"

#include "base/error.h"
#include "base/limits.h"
#include "ir/convert.h"

namespace ingot {

const Type& Operands::type(std::size_t i) const {
  require(has(i), "input {} is missing", i);
  return *operands_[i].type;
}

const Dims& Operands::dims(std::size_t i) const {
  const std::optional<Dims>& shape = type(i).shape;
  if (!shape) internal_fault("the rank of input {} is unknown", i);
  return *shape;
}

std::optional<Dims> Operands::contents(std::size_t i) const {
  require_element(i, kIntegers | kBooleans);
  if (const Tensor* tensor = constant(i)) {
    require_within_tensor_limit(tensor->size() * sizeof(Dim), "a list of sizes or indices");
    return to_dims(to_vector<std::int64_t>(*tensor));
  }
  if (type(i).contents) return type(i).contents;
  const std::optional<Extents> extents = type(i).extents();
  if (!extents || element_count(*extents) > kMaxTrackedElements) return std::nullopt;
  return Dims(element_count(*extents));
}

std::optional<Extents> Operands::integers(std::size_t i) const {
  const std::optional<Dims> elements = contents(i);
  return elements ? to_extents(*elements) : std::nullopt;
}

std::optional<Dims> Operands::tracked(std::size_t i) const {
  constexpr TypeSet kTracked{ElementType::I64, ElementType::I32, ElementType::Bool};
  const std::optional<Extents> extents = type(i).extents();
  const bool small =
      extents && extents->size() <= 1 && element_count(*extents) <= kMaxTrackedElements;
  return small && kTracked.contains(element(i)) ? contents(i) : std::nullopt;
}

std::optional<double> Operands::scalar(std::size_t i) const {
  const Tensor* tensor = constant(i);
  if (tensor == nullptr || tensor->size() != 1) return std::nullopt;
  return to_scalar<double>(*tensor);
}

void Operands::require_element(std::size_t i, TypeSet allowed) const {
  if (!has(i)) return;
  require(allowed.contains(element(i)), "input {} is {}, but must be one of {}", i, element(i),
          allowed);
}

void Operands::require_rank(std::size_t i, std::int64_t rank) const {
  if (!has(i) || !ranked(i)) return;
  require(this->rank(i) == rank, "input {} must have rank {}, but is {}", i, rank, type(i));
}

void Operands::require_same_element(std::size_t first, std::size_t last) const {
  for (std::size_t i = first + 1; i < std::min(last, size()); ++i) {
    if (!has(i)) continue;
    require(element(i) == element(first), "inputs {} and {} must have one type, but are {} and {}",
            first, i, element(first), element(i));
  }
}

Types Operands::infer_body(std::size_t body, const Types& inputs) const {
  if (!infer_body_) internal_fault("a subgraph's types are needed, but it is out of reach");
  return infer_body_(body, inputs);
}

const Datum& Inputs::datum(std::size_t i) const {
  require(has(i), "input {} is missing", i);
  return *data_[i];
}

std::vector<Datum> Inputs::run_body(std::size_t body, std::span<const Datum> inputs) const {
  if (bodies_ == nullptr) internal_fault("a subgraph has to run, but it is out of reach");
  return bodies_->run(body, inputs);
}

Types Inputs::infer_body(std::size_t body, std::span<const Datum> inputs) const {
  if (bodies_ == nullptr) internal_fault("a subgraph's types are needed, but it is out of reach");
  return bodies_->infer(body, inputs);
}

void Outputs::set(std::size_t i, const Datum& datum) const {
  if (!has(i)) return;
  if (!is_allocated(i)) {
    *data_[i] = datum.owned();
    return;
  }
  Tensor& target = (*this)[i];
  if (!datum.is_tensor() || datum.tensor().shape() != target.shape()) {
    internal_fault("output {} was inferred as {}, but is {}", i, target, datum);
  }
  target.copy_from(datum.tensor());
}

}  // namespace ingot
