// Checks that a model computes what its original does, or what was stored for it.
#pragma once

#include "pipeline/data/dataset.h"
#include "pipeline/data/generated.h"
#include "pipeline/job.h"
#include "pipeline/verify/accuracy.h"
#include "pipeline/verify/verdict.h"

namespace ingot {

struct VerifyRequest {
  /// An ONNX model. If this is empty, the reference is the `output_K.pb` files among the data.
  std::filesystem::path original;
  std::filesystem::path model;
  /// Inputs are generated if the path is empty.
  DataOptions data;
  InputSizes sizes;
  std::filesystem::path labels;
  Thresholds thresholds;
};

struct VerifyResult {
  Standard standard = Standard::Fp32;
  /// Rows count singly where the batch is free.
  std::int64_t samples = 0;
  bool generated = false;
  /// What kept the outputs from being compared: other names, or a sample that the model refuses.
  std::vector<std::string> failures;
  std::vector<OutputVerdict> outputs;
  std::optional<Accuracy> accuracy;

  bool passed() const;
};

/// A difference is a result. An Error means that there is no verdict, as with no samples.
VerifyResult verify_model(const VerifyRequest& request, const JobContext& context);

}  // namespace ingot
