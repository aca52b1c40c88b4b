// How a model was made, kept in its metadata under keys that start with "ingot.".
// docs/commands.md lists them. None depends on a path, the time or the host.
#pragma once

#include <filesystem>

#include "importer/samples/image_recipe.h"
#include "passes/quantize/plan.h"
#include "passes/specialize.h"
#include "passes/stages.h"
#include "pipeline/options/values.h"

namespace ingot {

/// Of an ONNX file and the files that hold its weights.
std::string model_hash(const std::filesystem::path& path);

/// `frozen` is what `specialize` returned.
void record_options(Model& model, const Specialization& specialization, const PassOptions& passes,
                    const std::map<std::string, Tensor>& frozen);
/// Call it before the passes, which may compute half floats in f32.
void record_half_floats(Model& model);
void record_self_test(Model& model, bool is_generated);
void record_image_recipe(Model& model, const ImageRecipe& recipe);

/// For streams.
void record_state(Model& model, const StateLinks& links);
void record_quantization(Model& model, const QuantizeOptions& options,
                         const QuantizationPlan& plan);

/// Why each layer that Ingot did not quantize stayed float, by its name.
std::map<std::string, std::string> recorded_float_layers(const Model& model);

/// Each frozen input, with its value if the user set one.
std::map<std::string, std::optional<Tensor>> recorded_frozen_inputs(const Model& model);

std::set<std::string, std::less<>> recorded_disabled_passes(const Model& model);

/// The default recipe if none is recorded.
ImageRecipe recorded_image_recipe(const Model& model);

}  // namespace ingot
