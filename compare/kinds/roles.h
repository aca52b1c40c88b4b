// Finds the kind of each output, from its name, the nodes that make it, and its first values.
#pragma once

#include "compare/kinds/boxes.h"
#include "compare/kinds/kind.h"
#include "ir/graph.h"

namespace ingot {

struct Roles {
  /// In the graph's order.
  std::vector<OutputRole> outputs;
  std::optional<Detector> detector;
};

/// Keeps no reference to the graph.
class RoleFinder {
 public:
  /// `given` are the user's kinds, and `fed_back` names the outputs of `--state`.
  RoleFinder(const Graph& graph, const std::map<std::string, OutputKind>& given,
             const std::set<std::string>& fed_back);

  /// Raises Invalid for an output that cannot be of the kind that was given.
  Roles find(std::span<const Datum> outputs) const;

 private:
  /// What the graph says of one output.
  struct Clues {
    std::string name;
    std::optional<OutputKind> given;
    bool is_fed_back = false;
    /// It is named as a cache or state is, and so is an input.
    bool has_state_name = false;
    /// The operator that computes it, past reshapes, scales and biases.
    std::string source;
    std::optional<std::int64_t> softmax_axis;
    /// The TopK whose indices or values it holds, by the node's id.
    std::optional<std::size_t> top_k;
    std::int64_t top_k_axis = -1;
    Picking selection = Picking::None;
  };

  static OutputKind kind_of(const Clues& clues, const Tensor& tensor);
  OutputRole role_of(const Clues& clues, const Datum& datum) const;
  std::optional<Detector> detector_among(std::span<const Datum> outputs) const;

  std::vector<Clues> clues_;
};

}  // namespace ingot
