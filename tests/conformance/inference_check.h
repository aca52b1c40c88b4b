// Checks shape rules against the results of a real run.
#pragma once

#include <gtest/gtest.h>

#include "tests/conformance/onnx_case.h"

namespace ingot::test {

/// Infers the outputs four times, knowing less each time: every input's value, their shapes, only
/// their ranks (each size a symbol), and only their element types. Whatever is inferred must hold
/// for the set's outputs, and nothing may be refused.
testing::AssertionResult inference_is_sound(const Graph& graph, const DataSet& set);

}  // namespace ingot::test
