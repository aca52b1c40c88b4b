#include "runtime/kernels/convolution/phase_split.h"

#include <numeric>

namespace ingot {
namespace {

/// Some phases along one axis, and the window that serves them all.
struct AxisPart {
  Extents first_outputs;  ///< One for each phase.
  std::int64_t kernel = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_begin = 0;
  std::int64_t pad_end = 0;
  Extents first_results;
  Extents counts;
  Extents taps;  ///< [phases, kernel]
};

/// Output `o` lies at `position(o)` strides from the start of the uncut output. A tap that falls on
/// its phase brings it the input at `position(o) - shift(tap)`.
class Axis {
 public:
  Axis(const Geometry& geometry, std::int64_t axis)
      : inputs_(geometry.output[axis]),
        outputs_(geometry.input[axis]),
        kernel_(geometry.kernel[axis]),
        stride_(geometry.strides[axis]),
        dilation_(geometry.dilations[axis]),
        pad_(geometry.pads_begin[axis]) {}

  std::vector<AxisPart> parts(PhaseSharing sharing) const {
    const Extents phases = identity_permutation(std::min(stride_, outputs_));
    if (sharing != PhaseSharing::Never) {
      AxisPart all = part_for(phases);
      if (sharing == PhaseSharing::WithZeros || std::ranges::count(all.taps, -1) == 0) return {all};
    }
    std::vector<AxisPart> each;
    for (const std::int64_t phase : phases) each.push_back(part_for({phase}));
    return each;
  }

 private:
  std::int64_t position(std::int64_t output) const { return (output + pad_) / stride_; }
  std::int64_t shift(std::int64_t tap) const { return tap * dilation_ / stride_; }

  AxisPart part_for(const Extents& first_outputs) const {
    std::vector<std::pair<std::int64_t, std::int64_t>> meetings;  // Of a tap and a phase.
    for (std::int64_t tap = 0; tap < kernel_; ++tap) {
      for (std::int64_t phase = 0; phase < std::ssize(first_outputs); ++phase) {
        if (tap * dilation_ % stride_ == (first_outputs[phase] + pad_) % stride_) {
          meetings.emplace_back(tap, phase);
        }
      }
    }
    const std::int64_t least = meetings.empty() ? 0 : shift(meetings.front().first);
    const std::int64_t most = meetings.empty() ? 0 : shift(meetings.back().first);
    std::int64_t step = 0;
    for (const auto& [tap, phase] : meetings) step = std::gcd(step, most - shift(tap));

    AxisPart part{first_outputs};
    part.dilation = std::max<std::int64_t>(step, 1);
    part.kernel = ((most - least) / part.dilation) + 1;
    part.taps.assign(first_outputs.size() * part.kernel, -1);
    for (const auto& [tap, phase] : meetings) {
      part.taps[(phase * part.kernel) + ((most - shift(tap)) / part.dilation)] = tap;
    }
    // Padding cannot be negative, so the result may start earlier than any phase needs.
    const std::int64_t start = std::min(position(first_outputs.front()), most);
    part.pad_begin = most - start;
    for (const std::int64_t first : first_outputs) {
      const std::int64_t count = part.counts.emplace_back(ceil_divide(outputs_ - first, stride_));
      part.first_results.push_back(position(first) - start);
      part.pad_end = std::max(part.pad_end, position(first) + count - least - inputs_);
    }
    return part;
  }

  std::int64_t inputs_;
  std::int64_t outputs_;
  std::int64_t kernel_;
  std::int64_t stride_;
  std::int64_t dilation_;
  std::int64_t pad_;
};

/// The convolution that one part from each axis makes.
PhaseConvolution combine(const std::vector<const AxisPart*>& parts, const Extents& kernel) {
  PhaseConvolution result;
  Window& window = result.window;
  Extents phase_counts;
  for (const AxisPart* part : parts) {
    window.kernel_shape.push_back(part->kernel);
    window.dilations.push_back(part->dilation);
    window.pads.push_back(part->pad_begin);
    phase_counts.push_back(std::ssize(part->counts));
  }
  for (const AxisPart* part : parts) window.pads.push_back(part->pad_end);

  for_each_index(phase_counts, [&](const Extents& which) {
    Phase& phase = result.phases.emplace_back();
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
      phase.first_result.push_back(parts[axis]->first_results[which[axis]]);
      phase.first_output.push_back(parts[axis]->first_outputs[which[axis]]);
      phase.counts.push_back(parts[axis]->counts[which[axis]]);
    }
    for_each_index(window.kernel_shape, [&](const Extents& tap) {
      std::int64_t original = 0;
      for (std::size_t axis = 0; axis < parts.size() && original >= 0; ++axis) {
        const std::int64_t own = parts[axis]->taps[(which[axis] * parts[axis]->kernel) + tap[axis]];
        original = own < 0 ? -1 : (original * kernel[axis]) + own;
      }
      result.taps.push_back(original);
    });
  });
  return result;
}

}  // namespace

std::vector<PhaseConvolution> split_into_phases(const Geometry& geometry, PhaseSharing sharing) {
  std::vector<std::vector<AxisPart>> by_axis;
  Extents counts;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    counts.push_back(std::ssize(by_axis.emplace_back(Axis(geometry, axis).parts(sharing))));
  }
  std::vector<PhaseConvolution> convolutions;
  for_each_index(counts, [&](const Extents& which) {
    std::vector<const AxisPart*> parts;
    for (std::size_t axis = 0; axis < which.size(); ++axis) {
      parts.push_back(&by_axis[axis][which[axis]]);
    }
    convolutions.push_back(combine(parts, geometry.kernel));
  });
  return convolutions;
}

}  // namespace ingot
