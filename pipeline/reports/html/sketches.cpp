#include "pipeline/reports/html/sketches.h"

#include <cfloat>
#include <numeric>
#include <ranges>

#include "ir/convert.h"

namespace ingot {
namespace {

constexpr const char* kChangedHue = "changed";

std::string hue_of(std::int64_t label) {
  constexpr std::int64_t kHues = 8;
  return std::to_string(((label % kHues) + kHues) % kHues);
}

std::string rectangle(double x, double y, double width, double height) {
  return formatted("M{:.4g} {:.4g}h{:.4g}v{:.4g}h{:.4g}z", x, y, width, height, -width);
}

std::vector<double> finite_values(const Tensor& tensor) {
  std::vector<double> values = to_vector<double>(tensor);
  std::ranges::replace_if(values, [](double x) { return !(std::abs(x) < kMaskMagnitude); }, 0);
  return values;
}

/// A line through the lowest and highest value of each stretch. `y_of` places a value.
std::string line_through(std::span<const double> values,
                         const std::function<double(double)>& y_of) {
  const std::int64_t stretches = std::min<std::int64_t>(std::ssize(values), Sketch::kWidth);
  std::string path;
  for (std::int64_t i = 0; i < stretches; ++i) {
    const std::int64_t first = std::ssize(values) * i / stretches;
    const auto [low, high] = std::ranges::minmax(
        values.subspan(first, (std::ssize(values) * (i + 1) / stretches) - first));
    const double x =
        Sketch::kWidth * (static_cast<double>(i) + 0.5) / static_cast<double>(stretches);
    path += formatted("{}{:.1f} {:.1f}V{:.1f}", i == 0 ? "M" : "L", x, y_of(low), y_of(high));
  }
  return stretches == 1 ? path + "h-20h40" : path;
}

}  // namespace

double Mask::share_unlike(const Mask& other) const {
  const auto count = std::transform_reduce(classes.begin(), classes.end(), other.classes.begin(),
                                           std::int64_t{0}, std::plus(), std::not_equal_to());
  return static_cast<double>(count) / static_cast<double>(classes.size());
}

std::optional<Mask> mask_of(const Tensor& output, const OutputRole& role) {
  constexpr std::int64_t kLeastSide = 8;
  const bool has_labels = !kFloats.contains(output.type());
  if (output.rank() < 3 || output.rank() > 4 || !(has_labels || role.is_binary || role.class_axis))
    return std::nullopt;
  Extents shape = output.shape();
  if (shape.size() == 3) {
    if (role.class_axis && !role.is_binary) return std::nullopt;
    shape.insert(shape.begin() + 1, 1);
  }
  const bool has_classes_last =
      shape[3] == 1 || (role.class_axis && (*role.class_axis + 4) % 4 == 3);
  const std::int64_t count = shape[has_classes_last ? 3 : 1];
  Mask mask{shape[has_classes_last ? 1 : 2], shape[has_classes_last ? 2 : 3]};
  if (std::min(mask.height, mask.width) < kLeastSide || (has_labels && count > 1))
    return std::nullopt;
  const std::int64_t area = mask.height * mask.width;
  const std::vector<float> values = to_vector<float>(output.rows(0, 1));
  for (std::int64_t pixel = 0; pixel < area; ++pixel) {
    const auto score = [&](std::int64_t i) {
      return values[has_classes_last ? (pixel * count) + i : (i * area) + pixel];
    };
    const std::int64_t best = std::ranges::max(std::views::iota(std::int64_t{0}, count), {}, score);
    if (has_labels) {
      mask.classes.push_back(std::llrint(score(0)));
    } else if (role.is_binary) {
      mask.classes.push_back(score(best) > 0.5F ? best + 1 : 0);
    } else {
      mask.classes.push_back(best);
    }
  }
  return mask;
}

std::array<Sketch, 2> sketch_boxes(const std::array<std::vector<Box>, 2>& boxes) {
  constexpr double kLabelWidth = 42;
  constexpr double kLabelHeight = 9;
  std::array<float, 2> extent{FLT_MIN, FLT_MIN};
  for (const Box& box : boxes | std::views::join)
    extent = {std::max(extent[0], box.corners[2]), std::max(extent[1], box.corners[3])};
  const double scale = 0.98 * Sketch::kWidth / std::max(extent[0], extent[1]);
  std::array<Sketch, 2> sides;
  for (std::size_t side = 0; side < 2; ++side) {
    Sketch& sketch = sides[side];
    sketch.height = std::max(scale * extent[1], Sketch::kWidth / 2) + 4;
    for (const Box& box : boxes[side]) {
      const auto [left, top, right, bottom] = box.corners;
      sketch.shapes.push_back(
          {rectangle(scale * left, scale * top, scale * (right - left), scale * (bottom - top)),
           has_match(box, boxes[1 - side]) ? hue_of(box.label) : kChangedHue});
      const Sketch::Label label{std::clamp(scale * left, 0.0, Sketch::kWidth - kLabelWidth) + 2,
                                std::max(scale * top, 0.0) + kLabelHeight,
                                formatted("{}: {:.2f}", box.label, box.score)};
      const auto collides = [&](const Sketch::Label& it) {
        return std::abs(it.x - label.x) < kLabelWidth && std::abs(it.y - label.y) < kLabelHeight;
      };
      if (std::ranges::none_of(sketch.labels, collides)) sketch.labels.push_back(label);
    }
  }
  return sides;
}

std::array<Sketch, 2> sketch_masks(const std::array<Mask, 2>& masks) {
  constexpr std::int64_t kMostCells = 100;
  // Rounding would leave hairlines between the rows.
  constexpr double kOverlap = 0.1;
  const std::int64_t height = masks[0].height;
  const std::int64_t width = masks[0].width;
  const std::int64_t step = ceil_divide(std::max(height, width), kMostCells);
  const std::int64_t columns = ceil_divide(width, step);
  const double cell =
      Sketch::kWidth / static_cast<double>(std::max(columns, ceil_divide(height, step)));
  std::array<Sketch, 2> sides;
  for (std::size_t side = 0; side < 2; ++side) {
    std::map<std::string, std::string> paths;
    for (std::int64_t y = 0; y < height; y += step) {
      const auto hue_at = [&](std::int64_t column) -> std::string {
        const std::int64_t pixel = (y * width) + (column * step);
        const std::int64_t label = masks[side].classes[pixel];
        if (side == 1 && label != masks[0].classes[pixel]) return kChangedHue;
        return label == 0 ? "" : hue_of(label);
      };
      for (std::int64_t first = 0, end = 1; first < columns; first = end++) {
        const std::string hue = hue_at(first);
        while (end < columns && hue_at(end) == hue) ++end;
        if (!hue.empty())
          paths[hue] +=
              rectangle(cell * first, sides[side].height, cell * (end - first), cell + kOverlap);
      }
      sides[side].height += cell;
    }
    for (const auto& [hue, path] : paths) sides[side].shapes.push_back({path, hue});
  }
  return sides;
}

std::array<Sketch, 2> sketch_classes(const std::array<Tensor, 2>& scores) {
  constexpr std::int64_t kShown = 5;
  constexpr double kRow = 15;
  const auto first_row = [](const Tensor& it) {
    return finite_values(it.rank() > 1 ? it.rows(0, 1) : it);
  };
  const std::array rows{first_row(scores[0]), first_row(scores[1])};
  const auto [low, high] = std::ranges::minmax(rows | std::views::join);
  std::array<Sketch, 2> sides;
  std::int64_t expected = 0;
  for (std::size_t side = 0; side < 2; ++side) {
    const std::vector<double>& row = rows[side];
    Permutation order = identity_permutation(std::ssize(row));
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) { return row[i]; });
    if (side == 0) expected = order.front();
    Sketch& sketch = sides[side];
    sketch.height = 3;
    for (const std::int64_t label : order | std::views::take(kShown)) {
      const double share = high > low ? (row[label] - low) / (high - low) : 1;
      sketch.shapes.push_back({rectangle(3, sketch.height, share * (Sketch::kWidth - 6), kRow - 3),
                               label == order.front() && label != expected ? kChangedHue : "0"});
      sketch.labels.push_back(
          {6, sketch.height + 9, formatted("class {}: {:.3g}", label, row[label])});
      sketch.height += kRow;
    }
  }
  return sides;
}

std::array<Sketch, 2> sketch_values(const std::array<Tensor, 2>& tensors) {
  constexpr double kHeight = 90;
  constexpr double kMargin = 11;
  std::array values{finite_values(tensors[0]), finite_values(tensors[1])};
  const auto [least, most] = std::ranges::minmax(values | std::views::join);
  const double low = std::min(least, 0.0);
  const double high = std::max(most, 0.0);
  const auto y_of = [&](double value) {
    const double share = high > low ? std::clamp((high - value) / (high - low), 0.0, 1.0) : 1;
    return kMargin + (share * (kHeight - (2 * kMargin)));
  };
  std::array<Sketch, 2> sides;
  for (std::size_t side = 0; side < 2; ++side) {
    sides[side] = {kHeight,
                   {{line_through(values[side], y_of), "0"}},
                   {{2, 8, formatted("{:.3g}", high)}, {2, kHeight - 2, formatted("{:.3g}", low)}}};
  }
  std::ranges::transform(values[1], values[0], values[1].begin(), std::minus());
  sides[1].shapes.push_back({line_through(values[1], y_of), kChangedHue});
  return sides;
}

}  // namespace ingot
