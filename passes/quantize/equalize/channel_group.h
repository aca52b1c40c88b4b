// Tensors whose channels can only be scaled together, because nodes pass the factors on.
#pragma once

#include "passes/quantize/layers.h"

namespace ingot {

struct ChannelGroup {
  struct Member {
    Value* value;
    /// Counted from the front.
    std::int64_t axis;
    /// For each of its channels, the index of the factor that it takes.
    std::vector<std::size_t> factor_of;
  };

  std::vector<Member> members;
  std::size_t factor_count = 0;
  /// Whether constants can take up the factors wherever the group begins and ends. All that follows
  /// needs that.
  bool is_closed = true;

  /// The layers that read a member, with its index.
  std::vector<std::pair<Layer, std::size_t>> readers;

  /// Multiplies the members' channels, and leaves all other values as they are.
  void scale(Graph& graph, std::span<const double> factors) const;
};

/// The group of the layer's data.
ChannelGroup find_channel_group(const Layer& layer);

/// `factors` as they apply to the member's channels.
std::vector<double> factors_for(const ChannelGroup::Member& member,
                                std::span<const double> factors);

std::vector<double> reciprocals(std::vector<double> factors);

}  // namespace ingot
