// Kernels that move elements of any type without reading them.
#pragma once

#include "runtime/kernels/kernel.h"

namespace ingot {

/// Transpose, Slice, Expand, Tile, DepthToSpace and SpaceToDepth.
std::unique_ptr<Kernel> prepare_strided_read(const KernelRequest& request);

/// GatherElements and GatherND, and ScatterElements and ScatterND without a reduction, if the
/// indices are constant.
std::unique_ptr<Kernel> prepare_fixed_indices(const KernelRequest& request);

/// FusedEmbedding, which dequantizes only the rows that it reads.
std::unique_ptr<Kernel> prepare_embedding(const KernelRequest& request);

std::unique_ptr<Kernel> prepare_concat(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_split(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_gather(const KernelRequest& request);
std::unique_ptr<Kernel> prepare_pad(const KernelRequest& request);

}  // namespace ingot
