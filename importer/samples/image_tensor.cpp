#include "importer/samples/image_tensor.h"

#include <cmath>

#include "base/error.h"
#include "importer/samples/picture.h"

namespace ingot {
namespace {

std::int64_t fixed_size(const Dim& dim) { return dim.is_number() ? dim.number() : 0; }

bool counts_channels(const Dim& dim) { return dim == 1 || dim == 3; }

/// Keeps the proportions, with one side that of `box`: the side that makes it cover the box, or
/// else fit inside. A side of 0 is no constraint. The other side rounds down, as in torchvision.
ImageSize scaled_to(ImageSize size, ImageSize box, bool covers) {
  const bool height_needs_more =
      checked_multiply(box.height, size.width) >= checked_multiply(box.width, size.height);
  if (box.width == 0 || (box.height != 0 && height_needs_more == covers)) {
    return {box.height, std::max<std::int64_t>(1, box.height * size.width / size.height)};
  }
  return {std::max<std::int64_t>(1, box.width * size.height / size.width), box.width};
}

Tensor apply_geometry(Tensor picture, const ImageRecipe& recipe, ImageSize fixed) {
  const ImageSize box = recipe.resize.value_or(recipe.crop && !recipe.fit ? ImageSize() : fixed);
  const ImageFit fit = recipe.fit.value_or(ImageFit::Stretch);
  const bool has_both_sides = box.height != 0 && box.width != 0;
  const auto to_multiple = [&](ImageSize size) {
    const auto round = [step = recipe.multiple_of](std::int64_t side, std::int64_t fixed_side) {
      return side == fixed_side ? side : std::max(step, (side + (step / 2)) / step * step);
    };
    return ImageSize{round(size.height, fixed.height), round(size.width, fixed.width)};
  };
  if (has_both_sides && fit == ImageFit::Pad) {
    const ImageSize canvas = to_multiple(box);
    picture = centred(resized(picture, scaled_to(size_of(picture), canvas, false)), canvas);
  } else if (has_both_sides && fit == ImageFit::Stretch) {
    picture = resized(picture, to_multiple(box));
  } else {
    const ImageSize size = size_of(picture);
    picture = resized(picture, to_multiple(box == ImageSize() ? size : scaled_to(size, box, true)));
  }
  if (recipe.crop) return centred(picture, *recipe.crop);
  if (fit != ImageFit::Short) return picture;
  ImageSize size = size_of(picture);
  if (fixed.height != 0) size.height = std::min(size.height, fixed.height);
  if (fixed.width != 0) size.width = std::min(size.width, fixed.width);
  return centred(picture, size);
}

float of_channel(const std::vector<float>& values, std::int64_t channel, std::int64_t channels,
                 std::string_view flag) {
  require(values.size() == 1 || std::ssize(values) == channels,
          "{} has {} values, but the input has {}", flag, values.size(),
          counted(channels, "channel"));
  return values[values.size() == 1 ? 0 : channel];
}

}  // namespace

ImageLayout::ImageLayout(const Type& type) {
  require(type.is_tensor(), "it is {}, which cannot hold a picture", type);
  if (!type.shape) return;
  std::span<const Dim> dims = *type.shape;
  // [1, H, W] is the same whether its first axis is a batch or one channel.
  has_channel_axis =
      dims.size() == 4 || (dims.size() == 3 && (dims[0] == 3 || counts_channels(dims[2])));
  const std::size_t picture_rank = has_channel_axis ? 3 : 2;
  require(dims.size() == picture_rank || dims.size() == picture_rank + 1,
          "it is {}, which cannot hold a picture", type);
  has_batch_axis = dims.size() > picture_rank;
  if (has_batch_axis) batch = std::max<std::int64_t>(1, fixed_size(dims[0]));
  dims = dims.last(picture_rank);
  if (has_channel_axis) {
    is_channels_last = dims[0] != 3 && (dims[2] == 3 || (dims[2] == 1 && dims[0] != 1));
    const Dim& count = is_channels_last ? dims[2] : dims[0];
    require(counts_channels(count) || !count.is_number(),
            "it is {}, but a picture has 1 or 3 channels, before or after its height and width",
            type);
    channels = count == 1 ? 1 : 3;
    dims = is_channels_last ? dims.first(2) : dims.last(2);
  } else {
    channels = 1;
  }
  size = {fixed_size(dims[0]), fixed_size(dims[1])};
  require(std::max(size.height, size.width) <= kMaxPictureSide, "it is {}, too large for a picture",
          type);
}

Tensor image_tensor(const Tensor& rgb, const ImageRecipe& recipe, const ImageLayout& layout) {
  const std::int64_t channels = layout.channels;
  const Tensor picture = apply_geometry(channels == 1 ? to_grey(rgb) : rgb, recipe, layout.size);
  const auto [height, width] = size_of(picture);
  Extents shape{height, width};
  if (layout.has_channel_axis) {
    shape.insert(layout.is_channels_last ? shape.end() : shape.begin(), channels);
  }
  if (layout.has_batch_axis) shape.insert(shape.begin(), 1);

  Tensor tensor = Tensor::uninitialized(ElementType::F32, shape);
  const std::span<const std::uint8_t> pixels = picture.bits<std::uint8_t>();
  const std::span<float> values = tensor.mutable_bits<float>();
  const std::int64_t area = height * width;
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const float mean = of_channel(recipe.mean, channel, channels, "--mean");
    const float deviation = of_channel(recipe.std, channel, channels, "--std");
    const std::int64_t source = recipe.bgr ? channels - 1 - channel : channel;
    const std::int64_t first = layout.is_channels_last ? channel : channel * area;
    const std::int64_t step = layout.is_channels_last ? channels : 1;
    for (std::int64_t i = 0; i < area; ++i) {
      const float pixel = pixels[(i * channels) + source];
      values[first + (i * step)] = ((pixel / recipe.pixel_scale) - mean) / deviation;
    }
  }
  return tensor;
}

}  // namespace ingot
