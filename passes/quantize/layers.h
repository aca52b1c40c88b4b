// The nodes that have weights to quantize, seen in one way.
#pragma once

#include "ir/graph.h"

namespace ingot {

enum class LayerKind { Convolution, TransposedConvolution, Product, Recurrent, Table };

/// Points into a graph, and is valid as long as its node is.
struct Layer {
  Graph* graph;
  Node* node;
  LayerKind kind;

  /// Why it cannot be quantized, or nothing. All that follows needs a layer that can.
  std::optional<std::string> obstacle() const;

  /// Null for a table, which reads only indices.
  Value* data() const { return kind == LayerKind::Table ? nullptr : node->input(0); }
  /// The axis of the channels in the data and in the output: 1, or -1 for the last.
  std::int64_t channel_axis() const;

  /// A recurrent layer has two. The first meets the data.
  std::vector<std::size_t> weight_slots() const;
  Value* weights() const { return node->input(weight_slots().front()); }
  const Extents& weight_shape() const { return weights()->constant()->shape(); }

  /// Transposes the weights so that the axis with the scales comes first, and the others follow in
  /// the order in which kernels sum.
  Permutation weight_order() const;

  std::int64_t groups() const;
  bool is_depthwise() const;
  std::int64_t input_channels() const;
  std::int64_t output_channels() const;

  /// Whether its channels can be scaled without a second copy of large, shared weights.
  bool is_scalable() const;
  /// Multiplies the weights that each channel of the data meets.
  void scale_inputs(std::span<const double> factors) const;
  /// Multiplies each channel of the output. Needs `bias`.
  void scale_outputs(std::span<const double> factors) const;

  /// What it adds to each output channel, if that is constant. A MatMul adds zeros.
  std::optional<std::vector<double>> bias() const;
  /// Whether `set_bias` will do. A MatMul has no place for one.
  bool has_constant_bias() const;
  void set_bias(const std::vector<double>& values) const;
};

std::optional<Layer> as_layer(Graph& graph, Node& node);

/// In the order of the nodes, with those of a subgraph ahead of its node.
std::vector<Layer> find_layers(Graph& graph);

/// Adds one value to each channel of a layer's result, where the channels lead `rank` axes. Joins
/// the Add of a bias that follows, if there is one.
void add_bias(Graph& graph, Value* value, std::vector<double> bias, std::int64_t rank);

/// As `Layer::set_bias`, but a MatMul gets an Add.
void replace_bias(const Layer& layer, const std::vector<double>& bias);

/// An f32 tensor that is no constant.
bool is_activation_tensor(const Value* value);

/// Where a node that reads the value can go, ahead of all its readers.
const Node* place_after(const Graph& graph, const Value* value);

/// Gives the node another constant in this slot, under the old one's name.
void replace_constant(Graph& graph, Node& node, std::size_t slot, const Tensor& tensor);

}  // namespace ingot
