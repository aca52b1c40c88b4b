// Ingot's own kernels for convolutions.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot::convolution {

/// A channels-last FusedConv without groups, as one matrix product that reads the windows where
/// they lie.
std::unique_ptr<Kernel> prepare_direct(const KernelRequest& request);

/// The same with groups. Each panel of maps reads the channels of its own groups.
std::unique_ptr<Kernel> prepare_grouped(const KernelRequest& request);

/// The same for a dilated layer, if enough of its taps meet only padding. It leaves those out.
std::unique_ptr<Kernel> prepare_cropped(const KernelRequest& request);

/// A channels-last FusedConv that filters each channel by itself, 3, 5 or 7 pixels wide.
std::unique_ptr<Kernel> prepare_depthwise(const KernelRequest& request);

/// Any other depthwise Conv or FusedConv in f32.
std::unique_ptr<Kernel> prepare_any_depthwise(const KernelRequest& request);

}  // namespace ingot::convolution
