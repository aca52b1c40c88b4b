// Making and comparing tensors in tests.
#pragma once

#include <gtest/gtest.h>

#include "ir/operator.h"

namespace ingot::test {

inline Tensor floats(Extents shape, const std::vector<float>& values) {
  return Tensor::of(std::move(shape), values);
}

inline Tensor integers(const std::vector<std::int64_t>& values) { return Tensor::vector(values); }

/// Uniform in [low, high], and whole numbers for an integer type. The same for the same seed.
Tensor random_tensor(Extents shape, unsigned seed, double low = -1, double high = 1,
                     ElementType type = ElementType::F32);

struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-6;
};

/// Equal in kind, type and shape. Floats are within `absolute + relative * |expected|` or both NaN;
/// integers differ by at most `absolute`, rounded down.
testing::AssertionResult is_close(const Datum& actual, const Datum& expected,
                                  Tolerance tolerance = {});

/// Runs one node on its reference kernel. A default Tensor stands for an omitted input.
std::vector<Datum> evaluate_all(const Operator& op, const std::vector<Tensor>& inputs,
                                std::size_t output_count);
Tensor evaluate(const Operator& op, const std::vector<Tensor>& inputs);

/// Whether the work raises an Error of this kind whose message holds `part`.
testing::AssertionResult raises(ErrorKind kind, std::string_view part,
                                const std::function<void()>& work);

}  // namespace ingot::test
