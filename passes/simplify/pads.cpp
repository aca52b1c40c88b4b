// Turns a Pad into the padding of the window that slides over its result.
#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/convolution/pool.h"
#include "ir/ops/elementwise/activations.h"
#include "ir/ops/shape/pad.h"
#include "passes/simplify/facts.h"
#include "passes/simplify/passes.h"

namespace ingot {
namespace {

constexpr std::string_view kOtherValue = "the Pad adds other values than its own padding would";

/// The number that the Pad adds, if it is one.
std::optional<double> fill_of(const Node& pad) {
  if (pad.op().as<Pad>()->mode != PadMode::Constant) return std::nullopt;
  return pad.input(2) != nullptr ? uniform_value(pad.input(2)) : 0;
}

/// The window with the Pad's pads added to its own, if a window can have them.
std::optional<Window> padded_window(Window window, const Node& pad) {
  const std::optional<Extents> pads = constant_pads(pad);
  if (!pads || window.auto_pad == AutoPad::SameUpper || window.auto_pad == AutoPad::SameLower) {
    return std::nullopt;
  }
  const std::size_t rank = pads->size() / 2;
  Extents sums;
  for (std::size_t i = 0; i < pads->size(); ++i) {
    const std::int64_t added = (*pads)[i];
    const bool is_spatial = i % rank >= 2;
    if (added < 0 || (added > 0 && !is_spatial)) return std::nullopt;
    if (is_spatial) sums.push_back(added);
  }
  if (window.auto_pad == AutoPad::NotSet && !window.pads.empty()) {
    std::ranges::transform(sums, window.pads, sums.begin(), checked_add);
  }
  window.auto_pad = AutoPad::NotSet;
  window.pads = sums;
  return window;
}

/// Runtimes disagree on a window that holds only padding, or refuse it.
bool always_covers_data(const Window& window) {
  for (std::size_t i = 0; i < window.pads.size(); ++i) {
    if (window.pads[i] >= window.kernel_shape[i % window.kernel_shape.size()]) return false;
  }
  return std::ranges::all_of(window.dilations, [](std::int64_t step) { return step == 1; });
}

/// Whether the data may be empty along an axis on which the padding alone holds a window.
bool may_lack_data(const Value& data, const Window& window) {
  const std::size_t axes = window.kernel_shape.size();
  for (std::size_t i = 0; i < axes; ++i) {
    const bool has_data = data.type.shape && differ((*data.type.shape)[i + 2], 0);
    if (!has_data && window.pads[i] + window.pads[i + axes] >= window.kernel_shape[i]) return true;
  }
  return false;
}

struct PadIntoConv {
  Capture padded;
  Pattern pattern() const { return op_starting<Conv>(result_of<Pad>(padded)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& pad = match.node(padded);
    if (fill_of(pad) != 0) return decline(std::string(kOtherValue));
    Conv conv = *match.root().op().as<Conv>();
    const std::optional<Window> window = padded_window(conv.window, pad);
    if (!window) return decline("its own padding cannot express the Pad's");
    conv.window = *window;
    std::vector<Value*> inputs = match.root().inputs();
    inputs[0] = pad.input(0);
    return patch.add(conv, inputs);
  }
};

/// Whether the added elements count in the pool's result as its own padding can.
bool pads_like(const Node& pad, const Pooling& pooling) {
  const std::optional<double> fill = fill_of(pad);
  if (!fill) return false;
  if (pooling.kind == PoolKind::Average) {
    return fill == 0 && (pooling.count_include_pad || !may_pad(pooling.window));
  }
  const Node* source = pad.input(0)->producer();
  return *fill == -HUGE_VAL || (*fill <= 0 && source != nullptr && source->op().is<Relu>());
}

struct PadIntoPool {
  Capture padded;
  Pattern pattern() const { return op<MaxPool, AveragePool>(result_of<Pad>(padded)); }
  Rewrite rewrite(const Match& match, Patch& patch) const {
    const Node& pad = match.node(padded);
    Pooling pooling = *pooling_of(match.root().op());
    if (!pads_like(pad, pooling)) return decline(std::string(kOtherValue));
    const std::optional<Window> window = padded_window(pooling.window, pad);
    // In ceil mode, a last window that starts in the padding would be dropped.
    if (!window || pooling.ceil_mode || !always_covers_data(*window) ||
        may_lack_data(*pad.input(0), *window)) {
      return decline("its own padding cannot express the Pad's");
    }
    pooling.window = *window;
    if (pooling.kind == PoolKind::Max) return patch.add(MaxPool{pooling}, {pad.input(0)});
    pooling.count_include_pad = true;
    return patch.add(AveragePool{pooling}, {pad.input(0)});
  }
};

}  // namespace

Pass fold_pads() {
  return rewrite_pass<PadIntoConv, PadIntoPool>(
      "fold-pads", "Turns a Pad into the padding of the Conv or pooling after it.");
}

}  // namespace ingot
