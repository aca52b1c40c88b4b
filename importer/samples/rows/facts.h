// What is known of each value while the rows are followed. Private to importer/samples/rows/.
#pragma once

#include "importer/samples/rows/independence.h"

namespace ingot::rows {

enum class Kind {
  /// The same in every piece and in the whole.
  Shared,
  /// A few sizes that follow from the number of rows. They may only size a tensor.
  Counted,
  /// It has a part for each row, and all parts are the same.
  Copied,
  /// The part of row r is the integers a + r * b. They may only find that row again.
  Numbered,
  /// The part of each row follows from that row alone.
  Rows,
  /// Anything else.
  Joined,
};

struct Fact {
  Kind kind = Kind::Shared;
  /// Its only symbol is the number of rows, unless an input is left out.
  Type type;
  /// Of a shared tensor, if it is a constant or small.
  std::optional<Tensor> value;
  RowPlace place;
  /// Why it cannot be an output, for the kinds that cannot.
  std::string obstacle;

  bool has_parts() const {
    return kind == Kind::Copied || kind == Kind::Numbered || kind == Kind::Rows;
  }
};

using Facts = std::vector<Fact>;

/// One node, with all that is known before its outputs are judged.
struct Step {
  const Node& node;
  /// Null for an omitted input.
  std::vector<const Fact*> inputs;
  Operands in;
  Types out;
  /// The number of rows: a symbol, or a number if it is fixed.
  Dim rows;
  /// Computes an input that does not depend on data, if that is cheap. A free number of rows is
  /// then kProbedRows.
  std::function<std::optional<Tensor>(std::size_t slot)> probe;
  /// Follows the rows through a subgraph, from its inputs to its outputs.
  std::function<Facts(std::size_t body, Facts inputs)> follow_body;

  /// An output with its parts at `place`. It is joined unless its shape bears that out.
  Fact placed(std::size_t output, Kind kind, const RowPlace& place) const;

  /// An output that is joined by this node, or by an earlier one if an input already is.
  Fact joined(std::size_t output) const;
  Facts all_joined() const;
};

/// Two rows settle a + r * b.
inline constexpr std::int64_t kProbedRows = 2;

/// The outputs of a node without subgraphs, of which some input is not shared.
Facts follow_operator(const Step& step);

/// The same for If, Loop and Scan.
Facts follow_control(const Step& step);

/// The output of a Gather or GatherND in which each row reads only its own part of the data.
std::optional<Fact> follow_own_lookup(const Step& step);

/// The output of a Range that numbers the rows.
std::optional<Fact> follow_numbering(const Step& step);

/// Whether the node keeps the form a + r * b of its numbered inputs.
bool keeps_numbering(const Step& step);

}  // namespace ingot::rows
