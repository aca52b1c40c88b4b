// An output's error against how much it varies, as a whole and in the parts that louder ones hide.
#pragma once

#include "compare/parts.h"

namespace ingot {

/// The sums of each channel along one axis.
struct ChannelSums {
  std::int64_t axis = 0;
  std::span<const PartSums> parts;
};

/// `samples` cover the whole output, and so does each of `axes`.
SpreadFigures spread_of(std::span<const PartSums> samples, std::span<const ChannelSums> axes);

}  // namespace ingot
