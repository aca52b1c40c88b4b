// What calibration learned about a model's activations.
#pragma once

#include <map>
#include <string>

namespace ingot {

struct Range {
  float low = 0;
  float high = 0;
};

/// By the name of the original tensor. The bounds are finite.
using Profile = std::map<std::string, Range>;

}  // namespace ingot
