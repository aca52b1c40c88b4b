#include "runtime/kernels/spent_weights.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "ir/ops/fused/layers.h"

namespace ingot {
namespace {

/// Smaller ones are not worth a system call.
constexpr std::size_t kLeastBytes = 65536;

/// A file stores equal tensors once, so different constants may have the same elements.
struct StoredRange {
  const std::byte* start;
  const std::byte* end;
  bool may_go;
};

void collect_ranges(const Graph& graph, std::vector<StoredRange>& ranges) {
  const auto add = [&](const Tensor& tensor, bool may_go) {
    if (tensor.size() > 0)
      ranges.push_back({tensor.data(), tensor.data() + tensor.byte_size(), may_go});
  };
  for (const GraphInput& input : graph.inputs()) {
    if (input.default_value) add(*input.default_value, false);
  }
  for (const Value* value : graph.constants()) {
    const Node* reader = value->sole_reader();
    add(*value->constant(), reader != nullptr && reader->op().is<FusedMatMul>() &&
                                reader->input(FusedMatMul::kWeights) == value &&
                                value->constant()->byte_size() >= kLeastBytes);
  }
  for (const Node& node : graph.nodes()) {
    for (const auto& [name, attribute] : node.op().attributes()) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) add(*tensor, false);
    }
    for (const Graph& body : node.bodies) collect_ranges(body, ranges);
  }
}

/// The pages that lie wholly within the tensor read as zeros afterwards.
void discard_pages(const Tensor& tensor) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t lead =
      std::min(-reinterpret_cast<std::uintptr_t>(tensor.data()) % page, tensor.byte_size());
  ::madvise(const_cast<std::byte*>(tensor.data()) + lead, (tensor.byte_size() - lead) / page * page,
            MADV_DONTNEED);
}

}  // namespace

void SpentWeights::admit_weights_of(const Graph& graph) {
  std::vector<StoredRange> ranges;
  collect_ranges(graph, ranges);
  std::ranges::sort(ranges, {}, &StoredRange::start);
  const std::scoped_lock lock(mutex_);
  const std::byte* earlier_end = nullptr;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto [start, end, may_go] = ranges[i];
    const bool is_alone =
        (i == 0 || earlier_end <= start) && (i + 1 == ranges.size() || end <= ranges[i + 1].start);
    if (may_go && is_alone) admitted_.try_emplace(start);
    earlier_end = i == 0 ? end : std::max(earlier_end, end);
  }
}

void SpentWeights::give_up(const Tensor& constant, Unpack unpack) {
  const std::scoped_lock lock(mutex_);
  const auto entry = admitted_.find(constant.data());
  if (entry == admitted_.end() || entry->second) return;
  entry->second = std::move(unpack);
  discard_pages(constant);
}

void SpentWeights::restore(const std::vector<Operand>& inputs) {
  for (const Operand& input : inputs) {
    if (input.constant == nullptr || input.constant->byte_size() < kLeastBytes) continue;
    const std::scoped_lock lock(mutex_);
    const auto entry = admitted_.extract(input.constant->data());
    if (entry && entry.mapped()) entry.mapped()(const_cast<std::byte*>(entry.key()));
  }
}

void SpentWeights::restore_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [elements, unpack] : std::exchange(admitted_, {})) {
    if (unpack) unpack(const_cast<std::byte*>(elements));
  }
}

}  // namespace ingot
