// Draws an output of the original and of the model, on one scale.
#pragma once

#include "pipeline/reports/html/exhibits.h"

namespace ingot {

/// A class for each pixel.
struct Mask {
  double share_unlike(const Mask& other) const;

  std::int64_t height;
  std::int64_t width;
  std::vector<std::int64_t> classes;
};

/// That of the first picture. Nothing unless the output decides a class for each pixel.
std::optional<Mask> mask_of(const Tensor& output, const OutputRole& role);

std::array<Sketch, 2> sketch_boxes(const std::array<std::vector<Box>, 2>& boxes);
std::array<Sketch, 2> sketch_masks(const std::array<Mask, 2>& masks);
/// The five highest scores of the first row.
std::array<Sketch, 2> sketch_classes(const std::array<Tensor, 2>& scores);
/// The elements in their order, and on the model's side their errors too.
std::array<Sketch, 2> sketch_values(const std::array<Tensor, 2>& tensors);

}  // namespace ingot
