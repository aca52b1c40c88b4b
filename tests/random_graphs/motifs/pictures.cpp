// Convolutions, and what stands between them in detectors and segmenters.
#include <cmath>

#include "ir/ops/convolution/window.h"
#include "ir/ops/fused/fit_picture.h"
#include "tests/random_graphs/motifs/motifs.h"

namespace ingot::test {
namespace {

/// A slip gives it a window, padding or a stride.
Value* pointwise(Builder& b, Value* x, std::int64_t maps) {
  const std::int64_t channels = b.size(x, 1);
  need(channels > 0);
  const std::int64_t axes = b.rank(x) - 2;
  Extents shape = with_spatial(maps, channels, Extents(axes, 1));
  Attributes attributes;
  if (b.slips()) attributes["pads"] = Extents(2 * axes, 1);
  if (b.slips()) attributes["strides"] = Extents(axes, 2);
  if (b.slips()) shape.back() = 2;
  const double most = 1 / std::sqrt(channels);
  return b.op("Conv",
              {x, b.weights(shape, {-most, most}), b.chance(0.7) ? b.weights({maps}) : nullptr},
              attributes);
}

Value* small_picture(Builder& b, std::int64_t channels) {
  return b.input({b.pick<Size>({1, 1, {1, 2}}), channels, b.pick<Size>({2, {2, 1}}), 2});
}

/// Doubles the sides. A slip doubles the channels too, or reads outside of the picture.
Value* upsampled(Builder& b, Value* x) {
  const bool crops = b.slips();
  Attributes attributes{
      {"mode", std::string(b.pick({"nearest", "nearest", "linear", "cubic"}))},
      {"coordinate_transformation_mode",
       std::string(crops ? "tf_crop_and_resize"
                         : b.pick({"half_pixel", "asymmetric", "align_corners"}))},
      {"extrapolation_value", 0.5F}};
  std::vector<float> region{0, 0, -0.5F, 0, 1, 1, 1, 1.5F};
  std::vector<float> scales{1, b.slips() ? 2.0F : 1.0F, 2, 2};
  if (!crops && b.chance(0.2)) {
    attributes["axes"] = Extents{2, -1};
    scales = {2, 2};
  }
  Value* roi = crops ? b.constant(Tensor::vector(region)) : nullptr;
  if (b.chance(0.5))
    return b.op("Resize", {x, roi, b.constant(Tensor::vector(scales))}, attributes);
  const Extents factors(scales.begin(), scales.end());
  Value* sizes = b.op("Shape", {x}, {{"start", -std::ssize(factors)}});
  return b.op("Resize", {x, roi, nullptr, times(b, sizes, b.integers(factors))}, attributes);
}

Value* per_channel_tail(Builder& b, Value* x) {
  if (b.chance(0.7)) x = batch_norm(b, x);
  if (b.slips()) x = arithmetic(b, x);
  if (b.chance(0.7)) x = activation(b, x);
  if (b.chance(0.7)) return x;
  const Values grid{b.filled({}, 0.0625), b.filled({}, 100, ElementType::U8)};
  return b.op("DequantizeLinear",
              {b.op("QuantizeLinear", {x, grid[0], grid[1]}), grid[0], grid[1]});
}

Value* decoder_stage(Builder& b, Value* /*x*/) {
  Value* small = small_picture(b, b.pick({8, 16, 24}));
  if (b.chance(0.5)) small = pointwise(b, small, 16);
  Values parts{upsampled(b, small)};
  for (std::int64_t left = b.between(0, 2); left > 0; --left) {
    parts.push_back(b.chance(0.5) ? upsampled(b, activation(b, small))
                                  : b.input(b.sizes(parts.front())));
  }
  parts = permute(parts, b.permutation(std::ssize(parts)));
  Value* large = b.op("Concat", parts, {{"axis", b.slips() ? 2 : b.pick({1, -3})}});
  if (b.chance(0.3)) large = per_channel_tail(b, large);
  return pointwise(b, large, b.between(1, 4));
}

Value* dense_block(Builder& b, Value* /*x*/) {
  Values features{pointwise(b, small_picture(b, 3), 16)};
  Value* all = features.front();
  const bool grows = b.chance(0.5);
  for (std::int64_t left = b.between(1, 3); left > 0; --left) {
    features.push_back(pointwise(b, per_channel_tail(b, all), b.pick({16, 16, 17, 4})));
    all = b.op("Concat", grows ? Values{all, features.back()} : features,
               {{"axis", b.slips() ? 0 : 1}});
  }
  return per_channel_tail(b, all);
}

Value* split_layer(Builder& b, Value* /*x*/) {
  Value* whole = per_channel_tail(b, pointwise(b, small_picture(b, 3), 48));
  const Extents sizes = b.pick<Extents>({{16, 32}, {16, 16, 16}, {32, 16}, {24, 24}});
  Values parts = b.slips() ? b.op("Split", {whole}, {{"axis", 3}, {"num_outputs", 2}}, 2)
                           : b.op("Split", {whole, b.integers(sizes)}, {{"axis", 1}}, sizes.size());
  parts.push_back(activation(b, pointwise(b, parts.back(), 16)));
  return pointwise(b, b.op("Concat", parts, {{"axis", 1}}), 3);
}

Value* normalized_layer(Builder& b, Value* x) {
  need(std::ranges::all_of(b.data(x), [](const Datum& it) { return it.tensor().size() > 0; }));
  const std::int64_t maps = b.pick({4, 6, 16, 18});
  Value* y = pointwise(b, x, maps);
  if (b.chance(0.3)) y = activation(b, y);
  const Values inputs{y, b.slips() ? b.input({maps}) : b.weights({maps}), b.weights({maps})};
  y = b.chance(0.5) ? b.op("InstanceNormalization", inputs, {{"epsilon", 0.1F}})
                    : b.op("GroupNormalization", inputs,
                           {{"epsilon", 0.1F}, {"num_groups", b.pick<std::int64_t>({1, 2, maps})}});
  return pointwise(b, activation(b, y), 2);
}

/// Tokens become a picture for a convolution, and tokens again.
Value* tokens_as_picture(Builder& b, Value* /*x*/) {
  const bool is_wide = b.chance(0.3);
  const std::int64_t width = is_wide ? 320 : b.pick({3, 4, 6});
  Value* tokens = b.input({is_wide ? 1 : b.pick<Size>({1, 2, {2, 1}}), 6, 16}, {-0.2, 0.2});
  tokens = linear(b, tokens, width);
  Value* columns = transpose(b, tokens, b.slips() ? Permutation{1, 2, 0} : Permutation{0, 2, 1});
  const Extents shape =
      b.slips()
          ? Extents{0, 6, width, 1}
          : b.pick<Extents>({{0, 0, 2, 3}, {-1, width, 3, 2}, {0, width, -1, 2}, {0, -1, 2, 3}});
  Value* picture = pointwise(b, b.op("Reshape", {columns, b.integers(shape)}), is_wide ? 16 : 4);
  const Extents flat = b.slips() ? Extents{0, -1, 2} : b.pick<Extents>({{0, 0, -1}, {0, -1, 6}});
  return linear(b, transpose(b, b.op("Reshape", {picture, b.integers(flat)}), {0, 2, 1}), 3);
}

/// Two layers around a middle that is wide enough for merging to pay.
Value* expanding_layers(Builder& b, Value* /*x*/) {
  constexpr std::int64_t kWidth = 16;
  constexpr std::int64_t kMiddle = 300;
  const auto between = [&](Value* y) { return b.slips() ? activation(b, y) : y; };
  if (b.chance(0.5)) {
    return pointwise(b, between(pointwise(b, small_picture(b, kWidth), kMiddle)), kWidth);
  }
  const auto layer = [&](Value* y, std::int64_t width) {
    if (b.rank(y) > 2 || b.chance(0.5)) return linear(b, y, width);
    const std::int64_t turned = b.flag();
    const Extents shape = turned != 0 ? Extents{width, b.size(y, 1)} : Extents{b.size(y, 1), width};
    return b.op("Gemm",
                {y, b.weights(shape), b.slips() ? b.weights({2, width}) : b.weights({width})},
                {{"transB", turned}, {"alpha", b.slips() ? 0.5F : 1.0F}});
  };
  Value* rows = b.input(b.pick<Sizes>({{2, kWidth}, {{2, 1}, 3, kWidth}}), {-0.2, 0.2});
  return layer(between(layer(rows, kMiddle)), kWidth);
}

Value* embedded_recipe(Builder& b, Value* /*x*/) {
  const std::int64_t channels = b.flag() != 0 ? 3 : 1;
  Value* frames = b.input({{2, 1}, {b.between(1, 90), 9}, {b.between(1, 90), 70}, 3}, {0, 255},
                          ElementType::U8);
  const FitPicture fit{.geometry = {.box = {b.between(1, 20), b.between(1, 20)},
                                    .fit = static_cast<ImageFit>(b.between(0, 2)),
                                    .crop = {6, 5},
                                    .filter = static_cast<ImageFilter>(b.flag())},
                       .pad_colour = {114, 0, 255},
                       .bgr = b.flag() != 0};
  Value* picture = b.add({fit, {frames, b.weights({1, 1, FitPicture::kLevels, channels})}})[0];
  return b.op("Mul", {picture, b.weights(b.slips() ? Extents{5, 1} : Extents{channels})});
}

}  // namespace

std::vector<Motif> picture_motifs() {
  return {{"embedded recipe", embedded_recipe},
          {"decoder stage", decoder_stage},
          {"dense block", dense_block},
          {"split layer", split_layer},
          {"normalized layer", normalized_layer, 3, 4},
          {"tokens as a picture", tokens_as_picture},
          {"expanding layers", expanding_layers}};
}

}  // namespace ingot::test
