#include "runtime/output_buffers.h"

namespace ingot {
namespace {

std::uintptr_t address_of(std::span<const std::byte> bytes) {
  return reinterpret_cast<std::uintptr_t>(bytes.data());
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  if (address_of(a) > address_of(b)) std::swap(a, b);
  return !b.empty() && address_of(b) - address_of(a) < a.size();
}

}  // namespace

void require_separate(const Graph& graph, OutputBuffers buffers) {
  const std::vector<GraphOutput>& outputs = graph.outputs();
  require(buffers.size() <= outputs.size(), "there are {} buffers for {} outputs", buffers.size(),
          outputs.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (!overlap(buffers[i], buffers[j])) continue;
      invalid("the buffers for the outputs {} and {} overlap", quote(outputs[j].name),
              quote(outputs[i].name));
    }
  }
}

std::vector<std::span<std::byte>> for_kernels(OutputBuffers buffers, const Feed& feed) {
  std::vector<std::span<std::byte>> usable(buffers.begin(), buffers.end());
  for (std::span<std::byte>& buffer : usable) {
    const auto lies_in_buffer = [&](const Feed::value_type& input) {
      const Datum& datum = input.second;
      return datum.is_tensor() &&
             overlap(buffer, {datum.tensor().data(), datum.tensor().byte_size()});
    };
    if (address_of(buffer) % kTensorAlignment != 0 || std::ranges::any_of(feed, lies_in_buffer)) {
      buffer = {};
    }
  }
  return usable;
}

void move_into(OutputBuffers buffers, std::vector<Datum>& results) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].empty() || !results[i].is_tensor()) continue;
    const Tensor& result = results[i].tensor();
    if (result.byte_size() > buffers[i].size()) continue;
    Tensor placed = Tensor::wrap(result.type(), result.shape(), buffers[i].data());
    placed.copy_from(result);
    results[i] = std::move(placed);
  }
}

}  // namespace ingot
