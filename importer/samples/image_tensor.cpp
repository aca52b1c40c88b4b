#include "importer/samples/image_tensor.h"

#include "base/error.h"
#include "importer/samples/picture.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

std::int64_t fixed_size(const Dim& dim) { return dim.is_number() ? dim.number() : 0; }

bool counts_channels(const Dim& dim) { return dim == 1 || dim == 3; }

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

FitPicture picture_fit(const ImageRecipe& recipe, const ImageLayout& layout) {
  const bool is_free = layout.size == ImageSize() && !recipe.resize;
  const ImageSize fixed = is_free ? recipe.free_size.value_or(ImageSize()) : layout.size;
  FitPicture fit{
      .geometry = {.box = recipe.resize.value_or(recipe.crop && !recipe.fit ? ImageSize() : fixed),
                   .fit = recipe.fit.value_or(ImageFit::Stretch),
                   .crop = recipe.crop.value_or(ImageSize()),
                   .fixed = fixed,
                   .multiple_of = recipe.multiple_of,
                   .filter = recipe.filter},
      .bgr = recipe.bgr};
  for (std::int64_t channel = 0; channel < 3; ++channel)
    fit.pad_colour[channel] =
        static_cast<std::int64_t>(of_channel(recipe.pad_colour, channel, 3, "--pad-colour"));
  return fit;
}

Tensor picture_table(const ImageRecipe& recipe, const ImageLayout& layout) {
  std::vector<float> entries;
  for (int level = 0; level < FitPicture::kLevels; ++level) {
    for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
      const float mean = of_channel(recipe.mean, channel, layout.channels, "--mean");
      const float deviation = of_channel(recipe.std, channel, layout.channels, "--std");
      entries.push_back(((static_cast<float>(level) / recipe.pixel_scale) - mean) / deviation);
    }
  }
  return Tensor::of({1, 1, FitPicture::kLevels, layout.channels}, entries);
}

Tensor image_tensor(const Tensor& rgb, const ImageRecipe& recipe, const ImageLayout& layout) {
  const FitPicture fit = picture_fit(recipe, layout);
  const ImageSize size = fit.geometry.result_for(size_of(rgb));
  require_picture_size(size);
  const Datum frame = as_frame(rgb);
  const Datum table = picture_table(recipe, layout);
  Datum fitted =
      Tensor::uninitialized(ElementType::F32, {1, size.height, size.width, layout.channels});
  fit.evaluate(Inputs(std::array{&frame, &table}), Outputs(std::array{&fitted}));
  const Tensor picture =
      layout.is_channels_last ? fitted.tensor() : transposed(fitted.tensor(), to_channels_first(4));
  Extents shape = picture.shape();
  if (!layout.has_channel_axis) shape.erase(shape.begin() + 1);
  if (!layout.has_batch_axis) shape.erase(shape.begin());
  return picture.reshaped(shape);
}

}  // namespace ingot
