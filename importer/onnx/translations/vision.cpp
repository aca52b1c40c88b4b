#include "importer/onnx/translations/families.h"
#include "ir/convert.h"
#include "ir/ops/vision/resize.h"
#include "ir/registry.h"

namespace ingot {
namespace {

/// Upsample and the first GridSample name a mode after the number of axes.
void rename_mode(NodeImport& node) {
  std::optional<std::string> mode = node.attributes.take<std::string>("mode");
  if (!mode) return;
  if (mode == "bilinear" || mode == "trilinear") mode = "linear";
  if (mode == "bicubic") mode = "cubic";
  node.attributes.remaining().emplace("mode", *mode);
}

Resize read_asymmetric_resize(NodeImport& node) {
  rename_mode(node);
  Resize resize{.coordinate_transformation_mode = CoordinateMode::Asymmetric,
                .nearest_mode = NearestMode::Floor};
  node.attributes("mode", resize.mode);
  return resize;
}

Values translate_upsample(NodeImport& node) {
  if (node.attributes.has("height_scale")) {
    std::vector<float> scales(4, 1);
    node.attributes.required("height_scale", scales[2]);
    node.attributes.required("width_scale", scales[3]);
    node.set_input(1, node.constant(Tensor::vector(scales)));
  }
  node.attribute_to_input<std::vector<float>>("scales", 1);
  if (node.opset >= 10) node.note("it is deprecated since opset 10, and was read as Resize");
  return {node.add(read_asymmetric_resize(node), {node.input(0), nullptr, node.input(1)})};
}

/// The scales that enlarge, or those that shrink, with 1 for the others. Null if there are none.
Value* partial_scales(NodeImport& node, bool enlarging) {
  Value* scales = node.input(1);
  if (scales->constant() == nullptr) {
    return node.add(Registry::builtin().make(enlarging ? "Max" : "Min", {}),
                    {scales, node.constant(Tensor::scalar(1.0F))});
  }
  std::vector<float> numbers = to_vector<float>(*scales->constant());
  for (float& scale : numbers) scale = enlarging ? std::max(scale, 1.0F) : std::min(scale, 1.0F);
  if (std::ranges::count(numbers, 1.0F) == std::ssize(numbers)) return nullptr;
  return node.constant(Tensor::vector(numbers));
}

/// In opset 10 the nearest neighbour is the one below where an axis grows, and else the one above.
Values translate_first_resize(NodeImport& node) {
  Resize resize = read_asymmetric_resize(node);
  Value* data = node.input(0);
  Value* shrinking =
      resize.mode == Interpolation::Nearest ? partial_scales(node, /*enlarging=*/false) : nullptr;
  if (shrinking == nullptr) return {node.add(resize, {data, nullptr, node.input(1)})};
  if (Value* enlarging = partial_scales(node, /*enlarging=*/true)) {
    data = node.add(resize, {data, nullptr, enlarging});
  }
  resize.nearest_mode = NearestMode::Ceil;
  return {node.add(resize, {data, nullptr, shrinking})};
}

bool has_fractional_scale(const NodeImport& node) {
  const Value* scales = node.optional_input(Resize::kScales);
  return scales != nullptr && scales->constant() != nullptr &&
         std::ranges::any_of(to_vector<float>(*scales->constant()),
                             [](float scale) { return scale != std::floor(scale); });
}

Values translate_resize(NodeImport& node) {
  auto resize = read_operator<Resize>(node.attributes);
  CoordinateMode& coordinates = resize.coordinate_transformation_mode;
  if (coordinates == CoordinateMode::TfHalfPixelForNn && resize.mode == Interpolation::Nearest &&
      resize.nearest_mode == NearestMode::Floor) {
    // The same in the terms of later opsets, and the one way in which exporters use this mode.
    coordinates = CoordinateMode::HalfPixel;
    resize.nearest_mode = NearestMode::RoundPreferCeil;
  }
  if (coordinates == CoordinateMode::AlignCorners && has_fractional_scale(node)) {
    node.note(
        "where a scaled size is no whole number, align_corners follows ONNX's reference and "
        "differs from PyTorch and ONNX Runtime; give sizes in place of scales to get their result");
  }
  return node.add_node(resize, node.inputs, node.output_count);
}

Values translate_grid_sample(NodeImport& node) {
  rename_mode(node);
  return node.add_as_is();
}

/// Before opset 16 regions are not shifted by half a pixel.
Values translate_roi_align(NodeImport& node) {
  node.attributes.remaining().try_emplace("coordinate_transformation_mode",
                                          std::string("output_half_pixel"));
  return node.add_as_is();
}

}  // namespace

Translations vision_translations() {
  return {{"Upsample", 1, kNewestOpset, translate_upsample},
          {"Resize", 10, 10, translate_first_resize},
          {"Resize", 11, kNewestOpset, translate_resize},
          {"GridSample", 16, 19, translate_grid_sample},
          {"RoiAlign", 10, 15, translate_roi_align}};
}

}  // namespace ingot
