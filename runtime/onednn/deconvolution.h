// What the kernels for ConvTranspose share.
#pragma once

#include <dnnl.h>

#include "ir/ops/fused/products.h"
#include "runtime/kernels/kernel.h"

namespace ingot::onednn {

/// A ConvTranspose or FusedConvTranspose as the latter.
FusedConvTranspose as_fused_deconvolution(const Operator& op);

/// Present if there is one group, whose windows cover the output without overlaps or gaps.
std::optional<Geometry> tiling_geometry(const FusedConvTranspose& op, const KernelRequest& request);

/// The offsets in an output plane that each row of windows, or of one window's taps, adds.
Extents row_offsets(Extents sizes, const Extents& steps, const Extents& plane);

void require_sgemm_success(dnnl_status_t status);

}  // namespace ingot::onednn
