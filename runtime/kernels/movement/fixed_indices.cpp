// Gathers and scatters whose indices are constant. Exporters write a slice, or an assignment to
// one, as an index for every element; joining neighbours makes a few long copies of that again.
#include <cstring>

#include "ir/ops/indexing/gather.h"
#include "ir/ops/indexing/indices.h"
#include "ir/ops/indexing/scatter.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/movement/movement.h"

namespace ingot {
namespace {

/// Bytes that lie together both in the data and in the packed tensor: the output or the updates.
struct Stretch {
  std::size_t data;
  std::size_t packed;
  std::size_t bytes;
};

std::vector<Stretch> joined(const Runs& runs, ElementType type) {
  const std::size_t width = byte_width(type);
  const std::size_t bytes = runs.length * width;
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < runs.offsets.size(); ++i) {
    const std::size_t start = runs.offsets[i] * width;
    if (!stretches.empty() && stretches.back().data + stretches.back().bytes == start) {
      stretches.back().bytes += bytes;
    } else {
      stretches.push_back({start, i * bytes, bytes});
    }
  }
  return stretches;
}

class FixedGather final : public Kernel {
 public:
  FixedGather(const Runs& runs, ElementType type) : stretches_(joined(runs, type)) {}

  std::string name() const override { return "vector:fixed_gather"; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    const std::byte* data = in[0].data();
    std::byte* packed = out[0].mutable_data();
    const std::int64_t count = std::ssize(stretches_);
    parallel_for(count, out[0].size() / count, [&](std::int64_t begin, std::int64_t end) {
      for (const Stretch& stretch : std::span(stretches_).subspan(begin, end - begin)) {
        std::memcpy(packed + stretch.packed, data + stretch.data, stretch.bytes);
      }
    });
  }

 private:
  std::vector<Stretch> stretches_;
};

/// Stays on one thread, because the last of two updates to an element must win.
class FixedScatter final : public Kernel {
 public:
  FixedScatter(const Runs& runs, const KernelRequest& request)
      : stretches_(joined(runs, request.in.element(0))),
        // Updates of the data's size could be the data itself.
        works_in_place_(element_count(request.input_shape(2)) !=
                        element_count(request.input_shape(0))) {}

  std::string name() const override { return "vector:fixed_scatter"; }
  std::optional<std::size_t> reusable_input() const override {
    return works_in_place_ ? std::optional<std::size_t>(0) : std::nullopt;
  }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    std::byte* data = out[0].mutable_data();
    if (data != in[0].data()) std::memcpy(data, in[0].data(), in[0].byte_size());
    const std::byte* packed = in[2].data();
    for (const Stretch& stretch : stretches_) {
      std::memcpy(data + stretch.data, packed + stretch.packed, stretch.bytes);
    }
  }

 private:
  std::vector<Stretch> stretches_;
  bool works_in_place_;
};

}  // namespace

std::unique_ptr<Kernel> prepare_fixed_indices(const KernelRequest& request) {
  const Tensor* indices = request.in.constant(1);
  if (indices == nullptr) return nullptr;
  const Extents data = request.input_shape(0);
  const ElementType type = request.in.element(0);
  if (const auto* op = request.op.as<GatherND>()) {
    return std::make_unique<FixedGather>(tuple_runs(data, *indices, op->batch_dims), type);
  }
  if (const auto* op = request.op.as<GatherElements>()) {
    return std::make_unique<FixedGather>(Runs{element_offsets(data, *indices, op->axis)}, type);
  }
  if (const auto* op = request.op.as<ScatterND>();
      op != nullptr && op->reduction == ScatterReduction::None) {
    return std::make_unique<FixedScatter>(tuple_runs(data, *indices, 0), request);
  }
  if (const auto* op = request.op.as<ScatterElements>();
      op != nullptr && op->reduction == ScatterReduction::None) {
    return std::make_unique<FixedScatter>(Runs{element_offsets(data, *indices, op->axis)}, request);
  }
  return nullptr;
}

}  // namespace ingot
