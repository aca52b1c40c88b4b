// What is to blame for a model's difference from its original. docs/diagnosis.md explains it.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

enum class Cause {
  None,  ///< The model passed.
  Rewrite,
  Kernel,
  /// The graph is right until it is written to a file and read back.
  Writer,
  /// The model is not what this Ingot makes of the original.
  OtherModel,
  Quantization,
  Unknown,
};

constexpr auto names_of(Cause /*cause*/) {
  return std::to_array<std::string_view>(
      {"none", "rewrite", "kernel", "writer", "other-model", "quantization", "unknown"});
}

/// One of the user's ONNX nodes.
struct BlamedNode {
  std::string name;
  std::string op;
};

/// A small model with one sample, in ONNX's test-data layout, that was seen to fail too.
struct Reproducer {
  std::filesystem::path folder;
  std::size_t nodes = 0;
  /// To be run in the folder. The last one fails.
  std::vector<std::string> commands;
};

struct Blame {
  Cause cause = Cause::None;
  /// Of the pass or the kernel, or of the first layer in which another model differs.
  std::string name;
  /// Where it goes wrong, in the order in which they run.
  std::vector<BlamedNode> nodes;
  /// Of those nodes alone, fed the right inputs.
  std::optional<double> sqnr_db;
  /// The one on which the culprit was sought.
  std::string sample;
  /// Rounding alone moves the original's outputs as far, so the culprit need not be faulty.
  bool is_rounding = false;
  /// All of this in sentences, and what to do about it.
  std::vector<std::string> findings;
  std::optional<Reproducer> reproducer;
};

}  // namespace ingot
