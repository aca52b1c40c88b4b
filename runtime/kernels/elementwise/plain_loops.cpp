#include <cmath>
#include <functional>

#include "ir/ops/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/loops.h"

namespace ingot::elementwise {
namespace {

/// Bools are read and written as bytes, which compilers vectorize.
using Byte = std::uint8_t;

template <class T, class R, auto Combine>
void binary_loop(const BroadcastLoop& loop, const LoopData& data, std::int64_t first,
                 std::int64_t last) {
  const std::int64_t step_a = loop.step(0);
  const std::int64_t step_b = loop.step(1);
  loop.for_each_run(first, last, [&](const BroadcastLoop::Run& run) {
    const T* a = static_cast<const T*>(data.inputs[0]) + run.inputs[0];
    const T* b = static_cast<const T*>(data.inputs[1]) + run.inputs[1];
    R* y = static_cast<R*>(data.output) + run.output;
    const std::int64_t count = run.count;
    if constexpr (sizeof(T) == 1) {
      if (step_a == 1 && step_b == 1) {
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) y[i] = Combine(a[i], b[i]);
        return;
      }
    }
    for (std::int64_t i = 0; i < count; ++i) y[i] = Combine(a[i * step_a], b[i * step_b]);
  });
}

template <class T, auto Map>
void unary_loop(const BroadcastLoop& /*loop*/, const LoopData& data, std::int64_t first,
                std::int64_t last) {
  const T* x = static_cast<const T*>(data.inputs[0]);
  T* y = static_cast<T*>(data.output);
#pragma omp simd
  for (std::int64_t i = first; i < last; ++i) y[i] = Map(x[i]);
}

template <class T>
void where_loop(const BroadcastLoop& loop, const LoopData& data, std::int64_t first,
                std::int64_t last) {
  const BroadcastLoop::Offsets steps{loop.step(0), loop.step(1), loop.step(2)};
  loop.for_each_run(first, last, [&](const BroadcastLoop::Run& run) {
    const Byte* condition = static_cast<const Byte*>(data.inputs[0]) + run.inputs[0];
    const T* if_true = static_cast<const T*>(data.inputs[1]) + run.inputs[1];
    const T* if_false = static_cast<const T*>(data.inputs[2]) + run.inputs[2];
    T* y = static_cast<T*>(data.output) + run.output;
    for (std::int64_t i = 0; i < run.count; ++i) {
      y[i] = condition[i * steps[0]] != 0 ? if_true[i * steps[1]] : if_false[i * steps[2]];
    }
  });
}

template <class T>
Loop integer_loop(Function function) {
  switch (function) {
    case Function::Add:
      return binary_loop<T, T, arithmetic::kAdd>;
    case Function::Subtract:
      return binary_loop<T, T, arithmetic::kSubtract>;
    case Function::Multiply:
      return binary_loop<T, T, arithmetic::kMultiply>;
    case Function::Divide:
      return binary_loop<T, T, arithmetic::kDivide>;
    case Function::Minimum:
      return binary_loop<T, T, arithmetic::kMinimum>;
    case Function::Maximum:
      return binary_loop<T, T, arithmetic::kMaximum>;
    case Function::Equal:
      return binary_loop<T, Byte, std::equal_to<>{}>;
    case Function::Less:
      return binary_loop<T, Byte, std::less<>{}>;
    case Function::LessOrEqual:
      return binary_loop<T, Byte, std::less_equal<>{}>;
    case Function::Greater:
      return binary_loop<T, Byte, std::greater<>{}>;
    case Function::GreaterOrEqual:
      return binary_loop<T, Byte, std::greater_equal<>{}>;
    case Function::Abs:
      return unary_loop<T, arithmetic::kAbsolute>;
    case Function::Negate:
      return unary_loop<T, arithmetic::kNegate>;
    case Function::Where:
      return where_loop<T>;
    default:
      return nullptr;
  }
}

Loop bool_loop(Function function) {
  switch (function) {
    case Function::Equal:
      return binary_loop<Byte, Byte, std::equal_to<>{}>;
    case Function::And:
      return binary_loop<Byte, Byte, std::bit_and<>{}>;
    case Function::Or:
      return binary_loop<Byte, Byte, std::bit_or<>{}>;
    case Function::Xor:
      return binary_loop<Byte, Byte, std::bit_xor<>{}>;
    case Function::Not:
      return unary_loop<Byte, std::logical_not<>{}>;
    case Function::Where:
      return where_loop<Byte>;
    default:
      return nullptr;
  }
}

float power(float base, float exponent) { return std::pow(base, exponent); }

}  // namespace

Loop find_plain_loop(Function function, ElementType type) {
  switch (type) {
    case ElementType::I64:
      return integer_loop<std::int64_t>(function);
    case ElementType::I32:
      return integer_loop<std::int32_t>(function);
    case ElementType::Bool:
      return bool_loop(function);
    case ElementType::F16:
    case ElementType::BF16:
      return function == Function::Where ? where_loop<std::uint16_t> : nullptr;
    case ElementType::F32:
      return function == Function::Power ? binary_loop<float, float, power> : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace ingot::elementwise
