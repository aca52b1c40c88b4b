#include "pipeline/quantize/refusals.h"

#include "base/figures.h"
#include "ir/convert.h"

namespace ingot {
namespace {

/// Each row of the sample by itself. An input without a batch belongs to all.
std::vector<std::vector<Tensor>> rows_of(const Sample& sample) {
  std::vector<std::vector<Tensor>> rows(sample.rows);
  for (const auto& [name, datum] : sample.feed) {
    const Tensor& tensor = datum.tensor();
    const bool has_rows = tensor.rank() > 0 && tensor.shape()[0] == sample.rows;
    for (std::int64_t i = 0; i < sample.rows; ++i)
      rows[i].push_back(has_rows ? tensor.rows(i, 1) : tensor);
  }
  return rows;
}

bool is_flat(const Tensor& tensor) {
  const std::vector<double> values = to_vector<double>(tensor);
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

}  // namespace

void require_stated_scale(const Dataset& data, const ImageOptions& images) {
  if (images.state_scale(data.image_recipe()) || !data.source().holds_images()) return;
  for (const auto& [name, datum] : data.read(0).feed)
    require_raw_pixels(name, datum.tensor().type());
}

void require_varied(const SampleList& samples) {
  std::optional<std::vector<Tensor>> first;
  std::size_t count = 0;
  for (std::size_t position = 0; position < samples.size(); ++position) {
    const Sample sample = samples.read(position);
    const auto is_tensor = [](const auto& entry) { return entry.second.is_tensor(); };
    if (sample.feed.empty() || !std::ranges::all_of(sample.feed, is_tensor)) return;
    for (const std::vector<Tensor>& row : rows_of(sample)) {
      if (row != first.value_or(row)) return;
      first = row;
      ++count;
    }
  }
  require(count < 2,
          "all {} samples are the same, so they show nothing of the values that real "
          "inputs cause; calibrate on varied, typical ones",
          count);
  require(!first || !std::ranges::all_of(*first, is_flat),
          "the only sample is constant, so it shows nothing of the values that real inputs cause; "
          "calibrate on varied, typical ones");
}

void require_better_than_chance(const Accuracy& accuracy) {
  require(!accuracy.is_at_chance(),
          "the original gets {} of {} right, where guessing gets {}; the labels or the "
          "preprocessing must be wrong",
          percent(accuracy.original), counted(accuracy.rows, "label"), percent(accuracy.chance));
}

}  // namespace ingot
