// Calls a generic lambda, `[&]<class T>() {...}`, with the C++ type of an element type.
//
// Every listed type is one more copy of the lambda to compile, so take the narrowest list that
// serves. Half floats never get here from an operator with Trait::WidensHalf.
#pragma once

#include "base/error.h"
#include "ir/element_type.h"

namespace ingot {

template <class First, class... Rest, class Work>
decltype(auto) dispatch(ElementType type, const Work& work) {
  if (type == element_type_of<First>()) return work.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch<Rest...>(type, work);
  } else {
    unsupported("element type {} is not supported here", type);
  }
}

template <class Work>
decltype(auto) dispatch_floats(ElementType type, const Work& work) {
  return dispatch<float, double>(type, work);
}

template <class... More, class Work>
decltype(auto) dispatch_integers(ElementType type, const Work& work) {
  return dispatch<More..., std::int64_t, std::int32_t, std::int16_t, std::int8_t, std::uint64_t,
                  std::uint32_t, std::uint16_t, std::uint8_t>(type, work);
}

template <class... More, class Work>
decltype(auto) dispatch_numbers(ElementType type, const Work& work) {
  return dispatch_integers<float, double, More...>(type, work);
}

/// For moving elements without reading them: T is the unsigned integer of the type's byte width.
template <class Work>
decltype(auto) dispatch_width(ElementType type, const Work& work) {
  switch (byte_width(type)) {
    case 1:
      return work.template operator()<std::uint8_t>();
    case 2:
      return work.template operator()<std::uint16_t>();
    case 4:
      return work.template operator()<std::uint32_t>();
    default:
      return work.template operator()<std::uint64_t>();
  }
}

}  // namespace ingot
