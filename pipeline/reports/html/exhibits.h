// The worst samples' outputs, each drawn in the way of its kind, for the original and the model.
#pragma once

#include "pipeline/data/runner.h"

namespace ingot {

struct Sketch {
  /// An SVG path. `hue` tells classes apart, and is "changed" for what the other side lacks.
  struct Shape {
    std::string path;
    std::string hue;
  };
  struct Label {
    double x;
    double y;
    std::string text;
  };

  static constexpr double kWidth = 200;

  double height = 0;
  std::vector<Shape> shapes;
  std::vector<Label> labels;
};

struct Exhibit {
  std::string sample;
  std::string figure;
  /// Higher is worse.
  double harm = 0;
  /// "boxes", "mask", "classes" or "values".
  std::string form;
  /// The original's, and the model's.
  std::array<Sketch, 2> sides;
};

struct Exhibition {
  std::string output;
  /// Worst first.
  std::vector<Exhibit> exhibits;
};

/// Both take the same samples. The outputs with boxes or masks come first.
std::vector<Exhibition> exhibit_outputs(Runner& original, const std::vector<Sample>& for_original,
                                        Runner& model, const std::vector<Sample>& samples,
                                        const std::map<std::string, OutputKind>& kinds,
                                        const StateLinks& state);

}  // namespace ingot
