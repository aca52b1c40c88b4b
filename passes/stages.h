// The stages of compilation. Each is a list of named passes, and none consults the host CPU.
//
//   specialize -> simplify -> quantize (optional) -> fuse
#pragma once

#include <set>

#include "ir/graph.h"

namespace ingot {

struct Pass;

/// Gives what runs in a pass's place, which may call the pass itself.
using PassWrapper = std::function<Pass(const Pass&)>;

/// Sees the valid graph after each run of a pass that changed it.
using PassObserver = std::function<void(std::string_view pass, const Graph& graph)>;

/// The layers that the fuse stage gives 16-bit weights, by the names of the user's nodes.
struct SixteenBits {
  std::set<std::string> layers;
  /// A node that does the work of one of these stays as it is.
  std::set<std::string> kept;
  /// Convolutions and matrix products are in bf16, and only the others in int16.
  bool is_bf16 = false;
  bool has_attention = false;
};

struct PassOptions {
  /// Names of passes to skip.
  std::set<std::string, std::less<>> disabled;
  /// Both may be empty.
  PassWrapper wrapper;
  PassObserver observer;
};

struct PassDescription {
  std::string_view stage;
  std::string_view name;
  std::string_view summary;
};

/// Every pass that can be switched off, in the order in which they first run.
std::vector<PassDescription> describe_passes();

/// What one pass did, over all of its runs.
struct PassRecord {
  std::string name;
  std::size_t changes = 0;
  /// Why rewrites whose pattern matched did not apply, as "node: reason".
  std::set<std::string> declined;
  /// It made a node that may raise BrokenAssumption.
  bool assumes = false;
};

using PassLog = std::vector<PassRecord>;

/// Leaves standard ONNX operators. Raises Invalid if `options` names a pass that does not exist.
PassLog simplify(Graph& graph, const PassOptions& options = {});

/// Makes Ingot's own nodes, in channels-last layout, and in int8 where the graph is quantized.
/// Gives the graph a fallback if a pass assumes something of its sizes.
PassLog fuse(Graph& graph, const PassOptions& options = {}, const SixteenBits& narrow = {});

}  // namespace ingot
