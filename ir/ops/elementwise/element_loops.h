// The loops of the reference kernels. They compute in a few wide types that hold every element
// exactly, and convert the results to the output's type.
#pragma once

#include "ir/convert.h"
#include "ir/ops/elementwise/broadcast_loop.h"

namespace ingot {

/// Calls `work<T>()` with the 64-bit integer that has the type's signedness.
template <class Work>
void dispatch_wide_integers(ElementType type, const Work& work) {
  if (kSignedIntegers.contains(type)) {
    work.template operator()<std::int64_t>();
  } else {
    work.template operator()<std::uint64_t>();
  }
}

/// The same for any number or bool, with double for the floats. `Single = float` spares f32 tensors
/// the copy.
template <class Single = double, class Work>
void dispatch_wide(ElementType type, const Work& work) {
  if (type == ElementType::F32) {
    work.template operator()<Single>();
  } else if (kFloats.contains(type)) {
    work.template operator()<double>();
  } else {
    dispatch_wide_integers(type, work);
  }
}

/// Calls `fill(R*)` for the elements of `out`, which may be of another type than R.
template <class R, class Fill>
void fill_as(Tensor& out, const Fill& fill) {
  constexpr ElementType kType = element_type_of<R>();
  Tensor result = out.type() == kType ? out : Tensor::uninitialized(kType, out.shape());
  fill(result.mutable_bits<R>().data());
  if (out.type() != kType) convert_into(result, out);
}

/// out = function(x), with x read as T.
template <class T, class Function>
void map_elements(const Tensor& x, Tensor& out, const Function& function) {
  const Tensor wide = convert(x, element_type_of<T>());
  fill_as<std::invoke_result_t<Function, T>>(out, [&](auto* y) {
    for (const T value : wide.bits<T>()) *y++ = function(value);
  });
}

/// out = function(a, b), with both read as T and broadcast. Either may be `out` itself.
template <class T, class Function>
void combine_elements(const Tensor& a, const Tensor& b, Tensor& out, const Function& function) {
  const Tensor wide_a = convert(a, element_type_of<T>());
  const Tensor wide_b = convert(b, element_type_of<T>());
  const BroadcastLoop loop(out.shape(), {a.shape(), b.shape()});
  const std::int64_t step_a = loop.step(0);
  const std::int64_t step_b = loop.step(1);
  fill_as<std::invoke_result_t<Function, T, T>>(out, [&](auto* y) {
    loop.for_each_run(0, loop.size(), [&](const BroadcastLoop::Run& run) {
      const T* left = wide_a.bits<T>().data() + run.inputs[0];
      const T* right = wide_b.bits<T>().data() + run.inputs[1];
      for (std::int64_t i = 0; i < run.count; ++i) {
        y[run.output + i] = function(left[i * step_a], right[i * step_b]);
      }
    });
  });
}

}  // namespace ingot
