// In what precision the nodes of a graph compute.
#pragma once

#include "ir/graph.h"

namespace ingot {

/// "int8" for a node that computes on quantized data, "int16" or "bf16" for a layer in one of
/// those, and otherwise the element type that it computes in, as in "f32". A node that only
/// quantizes or dequantizes counts as float. Covers subgraphs too.
std::map<const Node*, std::string> node_precisions(const Graph& graph);

/// As in "int8" and "int4": how the weights of a layer or a lookup are stored, whatever it computes
/// in. Nothing unless they are quantized.
std::optional<std::string> quantized_weights(const Node& node);

/// Both of the above, as in "f32, int4 weights".
std::string precision_text(const std::string& precision, const std::optional<std::string>& weights);

/// Whether some convolution or matrix product reads quantized data, fused or not.
bool has_quantized_layer(const Graph& graph);

/// The pass that makes a half-float model compute in f32.
inline constexpr std::string_view kWidenHalfPass = "widen-half";

/// The coarser of f16 and bf16 that some node computes in. Casting and moving data do not count.
std::optional<ElementType> half_float_in(const Graph& graph);

/// The keys of the metadata that the next two read.
inline constexpr const char* kHalfFloatKey = "ingot.source_precision";
inline constexpr const char* kQuantizationKey = "ingot.quantization";

/// The half float that the model, or the original that it was made from, computes in.
std::optional<ElementType> original_half_float(const Model& model);

/// The first word of that record, as in "mixed" or "int16". Empty if there is none.
std::string recorded_quantization_mode(const Model& model);

/// Whether Ingot quantized the model, as opposed to its author.
bool has_recorded_quantization(const Model& model);

}  // namespace ingot
