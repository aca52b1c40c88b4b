// All that is decided about a graph's quantization. Applying it to a copy of the graph is quick, so
// plans that keep different layers in float can be tried in turn.
#pragma once

#include "ir/ops/fused/epilogue.h"
#include "passes/quantize/layers.h"
#include "passes/quantize/options.h"
#include "passes/quantize/statistics/profile.h"

namespace ingot {

/// How a layer computes.
enum class Arithmetic {
  Float,
  /// Between float tensors, from weights that are stored as integers.
  StoredWeights,
  Static,
  Dynamic,
  Int16,
  Bf16,
};

constexpr auto names_of(Arithmetic /*arithmetic*/) {
  return std::to_array<std::string_view>(
      {"float", "weights-only", "static", "dynamic", "int16", "bf16"});
}

/// The inputs and attributes of a DequantizeLinear.
struct QuantizedWeights {
  Tensor codes;
  Tensor scales;
  std::int64_t axis = 0;
  std::int64_t block_size = 0;
};

struct LayerPlan {
  std::string name;
  std::string op;
  Arithmetic arithmetic = Arithmetic::Float;
  /// Why it is in float, or has climbed to int16.
  std::string reason;
  /// It stays float only because the samples showed nothing of its input.
  bool needs_samples = false;
  /// Its shares of all layers' multiply-adds, and of all their weights.
  double work_share = 0;
  double weight_share = 0;

  /// Its weights are made by the fuse stage, and it has none here. So ONNX output keeps it in
  /// float.
  bool has_sixteen_bits = false;
  /// Whether int16 is its next step, and not f32.
  bool suits_int16 = false;
  /// For StoredWeights: the data is rounded in blocks, so that it multiplies in integers.
  bool rounds_data = false;
  /// For Dynamic.
  std::uint8_t zero_point = 0;
  /// For each of the layer's weight slots. Layers that share weights share these tensors.
  std::vector<QuantizedWeights> weights;
  /// The pairs in each run that keeps the 16-bit bound. 0 if the weights have the full range.
  int pairs_in_run = 0;
  /// Added to each output channel. Empty for none.
  std::vector<double> bias_shift;

  bool is_quantized() const { return arithmetic != Arithmetic::Float; }
  bool is_int8() const {
    return arithmetic == Arithmetic::Static || arithmetic == Arithmetic::Dynamic;
  }
  /// Whether it multiplies in less than f32.
  bool is_fast() const {
    return arithmetic == Arithmetic::StoredWeights ? rounds_data : is_quantized();
  }
  void use_int16(std::string why) {
    has_sixteen_bits = true;
    if (op != "Gather") arithmetic = Arithmetic::Int16;
    reason = std::move(why);
  }
  void keep_float(std::string why) {
    has_sixteen_bits = false;
    arithmetic = Arithmetic::Float;
    reason = std::move(why);
  }
};

struct QuantizationPlan {
  /// In the order of `find_layers`.
  std::vector<LayerPlan> layers;
  /// By tensor. One without an entry is never stored as u8.
  std::map<std::string, Quantization> activations;
  std::set<std::string> excluded;
  /// Other runtimes turn a bias into 32-bit multiples of the sums' scale, without a check.
  bool fits_integer_biases = false;

  /// The share of the layers' multiply-adds that is in int8.
  double int8_share() const;
  /// The same for all that multiply in less than f32.
  double fast_share() const;
  std::size_t quantized_layers() const;
};

/// Whether a layer with this data finds a range for each token at run time, if it is int8.
bool scales_rows(const Layer& layer, const TensorStatistics& seen, const QuantizeOptions& options);

/// Decides all but the weights, for a graph that went through `prepare_layers`. Null stands for a
/// model that was not calibrated.
QuantizationPlan plan_layers(Graph& graph, const Profile* profile, const QuantizeOptions& options);

/// Chooses the ranges, and between Static and Dynamic, again, after the profile has got better.
void plan_activations(Graph& graph, const Profile* profile, const QuantizeOptions& options,
                      QuantizationPlan& plan);

/// The tensors whose statistics `plan_layers` may use, each with its channel axis.
std::map<std::string, std::int64_t> tensors_to_calibrate(Graph& graph);

/// Whether the user's node is among those whose work this one does.
bool is_excluded(const Node& node, const std::set<std::string>& excluded);

}  // namespace ingot
