// The way from an original to the model under test, which can be taken again, whole or in part.
#pragma once

#include "passes/stages.h"
#include "pipeline/job.h"

namespace ingot {

struct Route {
  enum class End {
    Ingot,
    Onnx,
    /// The ONNX model runs as it is imported.
    Original,
  };

  End end = End::Ingot;
  PassOptions passes;

  /// The name of a file of the kind in which it ends.
  std::string file_name() const { return end == End::Ingot ? "optimized.ingot" : "optimized.onnx"; }

  /// The graph after at most `steps` runs of passes that changed it, whose names go to `taken`.
  Model follow(const Model& original, std::size_t steps = SIZE_MAX,
               std::vector<std::string>* taken = nullptr) const;

  /// The model after it has been written to a temporary file and read back.
  Model stored(const Model& model, const JobContext& context) const;
};

}  // namespace ingot
