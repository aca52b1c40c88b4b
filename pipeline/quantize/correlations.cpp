#include "pipeline/quantize/correlations.h"

#include <cmath>

#include "ir/ops/convolution/conv.h"
#include "ir/ops/linear/matmul.h"

namespace ingot {
namespace {

/// Enough rows for a product to run at full speed.
constexpr std::int64_t kRowsInProduct = 256;

std::shared_ptr<const Program> gram_program() {
  Model model;
  Value* rows = model.graph.add_input(
      "rows", {ElementType::F32, Dims{input_symbol("rows", 0), input_symbol("rows", 1)}});
  model.graph.add_output("gram", model.graph.add(Gemm{.trans_a = true}, {rows, rows}));
  return std::make_shared<const Program>(std::move(model));
}

std::int64_t length_of(const Layer& layer) {
  return layer.weights()->constant()->size() / layer.output_channels();
}

}  // namespace

GramMultiplier::GramMultiplier(int threads) : session_(gram_program(), {threads}) {}

void GramMultiplier::add_to(Tensor& sum, const Tensor& rows) {
  const Tensor product = session_.run({{"rows", rows}}).front().tensor();
  const std::span<float> values = sum.mutable_values<float>();
  std::ranges::transform(values, product.values<float>(), values.begin(), std::plus());
}

CorrelationMeter::CorrelationMeter(const Layer& layer, InputMoments prior, std::size_t runs,
                                   GramMultiplier& multiplier)
    : layer_(layer), moments_(std::move(prior)), multiplier_(multiplier) {
  // More vectors than this hardly improve the rounding.
  constexpr std::int64_t kVectorsPerStep = 4;
  constexpr std::int64_t kLeastVectors = 4096;
  moments_.blocks = correlated_blocks(layer);
  const std::int64_t depth = layer.input_channels() / layer.groups();
  for (const auto& [group, steps] : moments_.blocks) {
    const std::int64_t size = std::ssize(steps);
    moments_.covariances.push_back(Tensor::zeros(ElementType::F32, {size, size}));
    waiting_.push_back(Tensor::uninitialized(ElementType::F32, {kRowsInProduct, size}));
    sums_.emplace_back(size);
    places_.emplace_back();
    for (const std::int64_t step : steps) {
      places_.back().push_back(
          {static_cast<std::int32_t>((group * depth) + (step % depth)),
           static_cast<std::int32_t>(step / depth),
           static_cast<float>(moments_.mean[(group * length_of(layer)) + step])});
    }
    wanted_ = std::max({wanted_, kVectorsPerStep * size, kLeastVectors});
  }
  wanted_per_run_ = ceil_divide(wanted_, static_cast<std::int64_t>(runs));
}

std::size_t CorrelationMeter::bytes_for(const std::vector<StepBlock>& blocks) {
  std::size_t bytes = 0;
  for (const StepBlock& block : blocks) {
    bytes += sizeof(float) * block.steps.size() * (block.steps.size() + kRowsInProduct);
  }
  return bytes;
}

/// One from each of equal stretches.
std::vector<std::int64_t> CorrelationMeter::pick(std::int64_t count) {
  // A layer in a loop runs more often than expected.
  const std::int64_t room = (4 * wanted_) - moments_.observations;
  std::vector<std::int64_t> picked(std::min({count, wanted_per_run_, room}));
  for (std::int64_t i = 0; i < std::ssize(picked); ++i) {
    const std::int64_t first = i * count / std::ssize(picked);
    const std::int64_t end = (i + 1) * count / std::ssize(picked);
    picked[i] = first + (static_cast<std::int64_t>(random_()) % (end - first));
  }
  return picked;
}

template <class Element>
void CorrelationMeter::add_vector(const Element& value) {
  for (std::size_t block = 0; block < places_.size(); ++block) {
    const std::vector<Place>& places = places_[block];
    float* row = &waiting_[block].mutable_values<float>()[waiting_rows_ * places.size()];
    for (std::size_t i = 0; i < places.size(); ++i) {
      row[i] = value(places[i].channel, places[i].tap) - places[i].mean;
      sums_[block][i] += row[i];
    }
  }
  ++moments_.observations;
  if (++waiting_rows_ == kRowsInProduct) multiply_waiting();
}

void CorrelationMeter::multiply_waiting() {
  for (std::size_t block = 0; waiting_rows_ > 0 && block < waiting_.size(); ++block) {
    multiplier_.add_to(moments_.covariances[block], waiting_[block].rows(0, waiting_rows_));
  }
  waiting_rows_ = 0;
}

void CorrelationMeter::add(const Tensor& data) {
  const std::int64_t channels = layer_.input_channels();
  const Extents& shape = data.shape();
  // The layer itself refuses other data.
  if (data.size() == 0 || shape[normalize_axis(layer_.channel_axis(), data.rank())] != channels)
    return;
  const float* values = data.values<float>().data();
  const auto* conv = layer_.node->op().as<Conv>();
  if (conv == nullptr) {
    for (const std::int64_t row : pick(data.size() / channels)) {
      add_vector(
          [&](std::int64_t channel, auto /*tap*/) { return values[(row * channels) + channel]; });
    }
    return;
  }
  const Geometry geometry = conv->geometry(shape, layer_.weight_shape());
  const std::int64_t plane = element_count(geometry.input);
  const std::int64_t positions = element_count(geometry.output);
  const Extents strides = strides_of(geometry.output);
  for (const std::int64_t index : pick(shape[0] * positions)) {
    Extents position;
    for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
      position.push_back(index / strides[axis] % geometry.output[axis]);
    }
    Extents offsets;
    for_each_index(geometry.kernel, [&](const Extents& tap) {
      offsets.push_back(geometry.source_offset(position, tap));
    });
    const float* image = values + (index / positions * channels * plane);
    add_vector([&](std::int64_t channel, std::int64_t tap) {
      return offsets[tap] < 0 ? 0 : image[(channel * plane) + offsets[tap]];
    });
  }
}

InputMoments CorrelationMeter::finish() {
  constexpr std::int64_t kLeastVectors = 32;
  multiply_waiting();
  waiting_.clear();
  const auto is_finite = [](const Tensor& sums) {
    return std::ranges::all_of(sums.values<float>(), [](float sum) { return std::isfinite(sum); });
  };
  if (moments_.observations < kLeastVectors ||
      !std::ranges::all_of(moments_.covariances, is_finite)) {
    return {std::move(moments_.mean), std::move(moments_.variance)};
  }
  const double share = 1 / static_cast<double>(moments_.observations);
  for (std::size_t block = 0; block < sums_.size(); ++block) {
    const auto& [group, steps] = moments_.blocks[block];
    const std::vector<double>& sums = sums_[block];
    const std::span<float> covariance = moments_.covariances[block].mutable_values<float>();
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const std::span<float> row = covariance.subspan(i * steps.size(), steps.size());
      for (std::size_t j = 0; j < steps.size(); ++j) {
        row[j] = static_cast<float>(share * (row[j] - (share * sums[i] * sums[j])));
      }
      const std::int64_t at = (group * length_of(layer_)) + steps[i];
      moments_.mean[at] += share * sums[i];
      moments_.variance[at] = std::max(row[i], 0.0F);
    }
  }
  return std::move(moments_);
}

}  // namespace ingot
