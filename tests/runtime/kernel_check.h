// Compares the fast kernel that a node gets with its reference kernel.
#pragma once

#include "runtime/session.h"
#include "tests/support/tensors.h"

namespace ingot::test {

struct KernelCase {
  Operator op;
  /// A default Tensor stands for an omitted input.
  std::vector<Tensor> inputs;
  /// This many leading inputs are fed at run time. The others are constants.
  std::size_t fed_inputs = 1;
  std::size_t output_count = 1;
  Tolerance tolerance{1e-4, 1e-5};
  /// If it is set, u8 outputs may differ by this much, whatever the tolerance.
  std::optional<double> code_steps;
};

/// Runs the node twice, on one thread, on two, and on 3, 7 or 16. Fails unless the kernel's name
/// starts or ends with `kernel` ("onednn", "vector", "reference", "fast" for any other, or "" for
/// any) and the results are close. It then does the same with a NaN, and with an infinity,
/// somewhere in the fed floats.
testing::AssertionResult kernel_matches_reference(const KernelCase& test, std::string_view kernel);

}  // namespace ingot::test
