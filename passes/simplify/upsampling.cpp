// A pointwise convolution commutes with a Resize, whose weights add up to one, and distributes over
// a Concat of channels. So it can work on the small picture.
#include "ir/ops/convolution/conv.h"
#include "ir/ops/shape/concat.h"
#include "ir/ops/vision/resize.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/linear_layers.h"
#include "passes/simplify/passes.h"
#include "passes/simplify/resizes.h"

namespace ingot {
namespace {

/// Plausible values for the model's dynamic sizes. They only tell which form is cheaper.
using TypicalSizes = std::map<std::string, Dim>;

TypicalSizes typical_sizes(const Graph& graph) {
  constexpr std::int64_t kSide = 512;
  TypicalSizes sizes;
  for (const GraphInput& input : graph.inputs()) {
    for (const Dim& size : input.value->type.shape.value_or(Dims())) {
      if (const std::optional<std::string> name = size.symbol_name()) sizes[*name] = kSide;
    }
  }
  return sizes;
}

struct UpsamplingRule {
  /// Whether the value is an enlarged picture that a layer with so many outputs had better precede.
  bool pays_to_precede(const Value* picture, std::int64_t outputs) const {
    // Writing an element and reading it again, in multiply-adds.
    constexpr double kElementCost = 32;
    constexpr double kMostLeft = 0.8;
    const Node* resize = picture->producer();
    if (resize == nullptr || picture->sole_reader() == nullptr || !resize_keeps_axis(*resize, 0) ||
        !resize_keeps_axis(*resize, 1) || !(*picture->type.shape)[1].is_number()) {
      return false;
    }
    const Dim before = product(spatial(*resize->input(0)->type.shape)).substitute(sizes);
    const Dim after = product(spatial(*picture->type.shape)).substitute(sizes);
    if (!before.is_number() || !after.is_number() || after == 0) return false;
    const double share = static_cast<double>(before.number()) / static_cast<double>(after.number());
    const auto from = static_cast<double>((*picture->type.shape)[1].number());
    const auto to = static_cast<double>(outputs);
    return (share * from * to) + (2 * kElementCost * to) < kMostLeft * from * (to + kElementCost);
  }

  TypicalSizes sizes;
};

struct ConvolveBeforeResize : UpsamplingRule {
  Capture large;
  Pattern pattern() const {
    return node_where(is_pointwise_convolution, op_starting<Resize>().as(large));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& layer = match.root();
    const Node& resize = match.node(large);
    const std::int64_t outputs = layer.input(1)->constant()->shape()[0];
    if (!pays_to_precede(match[large], outputs)) return decline();
    std::vector<Value*> inputs = resize.inputs();
    inputs[0] = patch.add_helper(layer.op(), {inputs[0], layer.input(1), layer.input(2)}, &layer);
    const Extents axes = resized_axes_of(resize);
    const auto channels = std::ranges::find(axes, 1);
    if (is_sized(resize) && channels != axes.end()) {
      inputs[Resize::kSizes] = list_with(patch, inputs[Resize::kSizes], std::ssize(axes),
                                         channels - axes.begin(), outputs);
    }
    return patch.add_helper(resize.op(), inputs, &resize);
  }
};

/// Gives each enlarged part a layer of its own, and the other parts one together.
struct ConvolveParts : UpsamplingRule {
  Capture joined;
  Pattern pattern() const {
    return node_where(is_pointwise_convolution, op_starting<Concat>().as(joined));
  }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& layer = match.root();
    const Node& concat = match.node(joined);
    const Tensor& weights = *layer.input(1)->constant();
    const auto has_channels = [](const Value* part) {
      return known_rank(part) && differ((*part->type.shape)[1], 0);
    };
    const auto moves = [&](const Value* part) { return pays_to_precede(part, weights.shape()[0]); };
    if (normalize_axis(concat.op().as<Concat>()->axis, weights.rank()) != 1 ||
        !std::ranges::all_of(concat.inputs(), has_channels) ||
        std::ranges::none_of(concat.inputs(), moves)) {
      return decline();
    }
    std::vector<Term> terms(1);
    std::int64_t channel = 0;
    for (Value* part : concat.inputs()) {
      Term& term = moves(part) ? terms.emplace_back() : terms.front();
      term.parts.push_back(part);
      for (std::int64_t left = (*part->type.shape)[1].number(); left > 0; --left)
        term.channels.push_back(channel++);
    }
    Value* sum = nullptr;
    for (const auto& [parts, channels] : terms) {
      if (parts.empty()) continue;
      Value* data = parts.size() > 1 ? patch.add_helper(concat.op(), parts, &concat) : parts[0];
      Value* term = patch.add_helper(layer.op(),
                                     {data, patch.constant(weights_for(weights, channels)),
                                      sum == nullptr ? layer.input(2) : nullptr},
                                     &layer);
      sum = sum == nullptr ? term : patch.add_helper(Add{}, {sum, term}, &concat);
    }
    return sum;
  }

  struct Term {
    std::vector<Value*> parts;
    Extents channels;
  };

  static Tensor weights_for(const Tensor& all, const Extents& channels) {
    Extents shape = all.shape();
    std::vector<float> picked;
    for (std::int64_t map = 0; map < shape[0]; ++map) {
      for (const std::int64_t channel : channels)
        picked.push_back(all.values<float>()[(map * shape[1]) + channel]);
    }
    shape[1] = std::ssize(channels);
    return Tensor::of(shape, picked);
  }
};

void convolve_small_pictures(Graph& graph, PassRecord& record) {
  const UpsamplingRule shared{typical_sizes(graph)};
  apply_rules({make_rule<ConvolveBeforeResize>(shared), make_rule<ConvolveParts>(shared)}, graph,
              record);
}

}  // namespace

Pass convolve_before_upsampling() {
  return {"convolve-before-upsampling",
          "Moves a pointwise convolution in front of an upsampling, through a Concat too.",
          convolve_small_pictures};
}

}  // namespace ingot
