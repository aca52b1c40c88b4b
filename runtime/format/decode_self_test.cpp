#include "runtime/format/decode.h"

namespace ingot::format {
namespace {

Datum decode_datum(const Data& stored, const SharedBytes& weights) {
  std::vector<ingot::Tensor> tensors;
  for (const Tensor* tensor : tables_of(stored.tensors())) {
    // It may share its bytes with weights, which a Program can give up.
    tensors.push_back(decode_tensor(*tensor, weights).clone());
  }
  if (stored.sequence_element() != 0) {
    const ElementType element = element_type_from_number(stored.sequence_element());
    require(std::ranges::count(tensors, element, &ingot::Tensor::type) == std::ssize(tensors),
            "a sequence of {} holds another type", element);
    return Sequence{element, tensors};
  }
  require(tensors.size() <= 1, "a value has {} tensors in place of one", tensors.size());
  return tensors.empty() ? Datum() : tensors.front();
}

/// A bound that is NaN would never be missed.
double bound(double stored) {
  require(std::isfinite(stored), "a bound is {}", stored);
  return stored;
}

Criteria decode_criteria(const Expectation& stored) {
  Criteria criteria;
  if (const Tolerance* tolerance = stored.tolerance()) {
    criteria.tolerance = {bound(tolerance->relative()), bound(tolerance->absolute()),
                          bound(tolerance->of_rms())};
  }
  if (const auto least = stored.min_sqnr()) criteria.min_sqnr = bound(*least);
  if (const auto least = stored.min_agreement()) criteria.min_agreement = bound(*least);
  return criteria;
}

}  // namespace

ingot::SelfTest decode_self_test(const SelfTest& stored, const SharedBytes& weights) {
  using flatbuffers::GetString;
  ingot::SelfTest test{GetString(stored.model_hash())};
  for (const Data* input : tables_of(stored.sample())) {
    test.sample[GetString(input->name())] = decode_datum(*input, weights);
  }
  for (const Expectation* expected : tables_of(stored.expectations())) {
    test.expectations.push_back(
        {GetString(expected->output()->name()),
         expected->is_of_quantized() ? Baseline::Quantized : Baseline::Original,
         decode_datum(*expected->output(), weights), decode_criteria(*expected)});
  }
  require(!test.expectations.empty(), "it expects no output");
  return test;
}

}  // namespace ingot::format
