// A fast kernel says which nodes it accepts, prepares once, and runs many times.
//
// It gives ONNX's results, for NaN and infinities too, and raises Invalid where a NaN would become
// an integer code. Where none accepts a node, the operator's reference kernel runs.
#pragma once

#include "ir/operator.h"
#include "runtime/kernels/weight_cache.h"

namespace ingot {

/// One node with exact shapes. Neither input 0 nor any output is empty. Half floats are offered
/// again as f32 if nothing takes them and the operator has Trait::WidensHalf.
struct KernelRequest {
  const Operator& op;
  /// What is `constant` or `integers` here is the same in every run. Keep copies, not pointers.
  const Operands& in;
  const Types& out;
  WeightCache& weights;

  Extents input_shape(std::size_t i) const { return *in.type(i).extents(); }
  Extents output_shape(std::size_t i = 0) const { return *out.at(i).extents(); }
};

/// Belongs to one session, so it may keep state between runs.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// As in "onednn:brg_conv_fwd:avx2" or "vector:softmax".
  virtual std::string name() const = 0;

  /// The memory that `run` gets, at kTensorAlignment.
  virtual std::size_t scratch_bytes() const { return 0; }

  /// An input of output 0's byte size whose memory may serve as that output. The planner does so
  /// only where nothing else reads it, so `run` must work either way.
  virtual std::optional<std::size_t> reusable_input() const { return std::nullopt; }

  /// Asks it to write the rows of output 0, which run along the last axis, `pitch` elements apart,
  /// so that they land in a Concat's result. It is asked at most once, before `reusable_input`,
  /// `scratch_bytes` and `run`. If it agrees, it must leave the gaps between rows alone, and its
  /// output shares no memory with an input.
  virtual bool spread_rows(std::int64_t /*pitch*/) { return false; }

  /// Outputs are allocated. Addresses may differ from run to run, and inputs are aligned only for
  /// their element type.
  virtual void run(Inputs in, Outputs out, std::byte* scratch) = 0;

  /// For attention: as `run`, but outputs 1 and 2 have spare rows and hold the past already. False,
  /// with nothing done, if it cannot.
  virtual bool run_on_caches(Inputs /*in*/, Outputs /*out*/, std::byte* /*scratch*/) {
    return false;
  }
};

enum class KernelFamily { OneDnn, Vector };

/// One line of the table in kernel_table.cpp, from which the support report is made too.
struct KernelEntry {
  std::vector<std::string_view> operators;
  KernelFamily family;
  /// The types of input 0 that it is asked about.
  TypeSet types;
  /// Returns null to decline.
  std::unique_ptr<Kernel> (*prepare)(const KernelRequest&);
  /// It needs no weights that SpentWeights has given up, since it packed them itself or takes none
  /// of their type.
  bool spends_weights = false;
};

/// In order of preference.
const std::vector<KernelEntry>& kernel_table();

}  // namespace ingot
