// The schema's leaf tables as Ingot's values. Private to runtime/format/.
//
// FlatBuffers' verifier has checked offsets only. These check the rest, and raise Invalid.
#pragma once

#include <cstring>

#include "base/files.h"
#include "ir/graph.h"
#include "runtime/format/schema_generated.h"
#include "runtime/format/self_test.h"

namespace ingot::format {

using Strings = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

/// Copies bytewise, since the verifier does not check that elements are aligned.
template <class T>
std::vector<T> decode_numbers(const flatbuffers::Vector<T>* stored) {
  std::vector<T> numbers(flatbuffers::VectorLength(stored));
  if (!numbers.empty()) std::memcpy(numbers.data(), stored->Data(), numbers.size() * sizeof(T));
  return numbers;
}

/// The tables of a vector that may be absent.
template <class T>
std::vector<const T*> tables_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* stored) {
  if (stored == nullptr) return {};
  return {stored->begin(), stored->end()};
}

std::vector<std::string> decode_strings(const Strings* stored);

/// The elements stay in `weights`.
ingot::Tensor decode_tensor(const Tensor& stored, const SharedBytes& weights);

ingot::Type decode_type(const Type& stored);
ValueOrigin decode_origin(const Origin& stored);
Attributes decode_attributes(const Node& stored, const SharedBytes& weights);
ingot::SelfTest decode_self_test(const SelfTest& stored, const SharedBytes& weights);

}  // namespace ingot::format
