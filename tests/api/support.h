// What the tests of the public interface share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <ingot/runtime.hpp>

#include "tests/api/models.h"

namespace ingot::test {

namespace rt = ingot::runtime;

using Floats = std::vector<float>;

inline rt::Model load(const std::string& file, const rt::LoadOptions& options = {}) {
  return rt::Model::load_memory(file.data(), file.size(), options);
}

/// Whether a session of `convolution_file` turns an image of ones into one of eights.
inline bool convolves(rt::Session& session, std::int64_t side) {
  const Floats ones(8 * side * side, 1);
  const rt::TensorView y = session.run({{"x", {{1, 8, side, side}, ones}}})[0];
  return y.to_vector<float>() == Floats(ones.size(), 8);
}

/// Whether a C call gave this status, and left a message that holds `part`.
inline testing::AssertionResult failed(IngotStatus status, IngotStatus expected,
                                       std::string_view part, const char* text = nullptr) {
  const std::string_view message = text != nullptr ? text : ingot_last_error();
  if (status == expected && message.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

inline testing::AssertionResult throws(IngotStatus expected, std::string_view part,
                                       const std::function<void()>& work) {
  try {
    work();
    return testing::AssertionFailure() << "nothing was thrown";
  } catch (const rt::Error& error) {
    return failed(error.status(), expected, part, error.what());
  }
}

}  // namespace ingot::test
