#include "pipeline/provenance.h"

#include <xxhash.h>

#include "base/files.h"
#include "importer/onnx/importer.h"
#include "ir/precision.h"
#include "pipeline/options/values.h"
#include "runtime/frozen_inputs.h"
#include "runtime/state.h"

namespace ingot {
namespace {

constexpr const char* kDisabledKey = "ingot.disabled";
constexpr std::string_view kFloatLayerKey = "ingot.float.";

}  // namespace

std::string model_hash(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> files = external_data_files(path);
  files.insert(files.begin(), path);
  XXH64_hash_t hash = 0;
  for (const std::filesystem::path& file : files) {
    const SharedBytes content = map_file(file);
    hash = XXH3_64bits_withSeed(content.bytes.data(), content.bytes.size(), hash);
  }
  return formatted("{:016x}", hash);
}

void record_options(Model& model, const Specialization& specialization, const PassOptions& passes,
                    const std::map<std::string, Tensor>& frozen) {
  auto& entries = model.metadata;
  for (const auto& [input, shape] : specialization.shapes) {
    entries["ingot.shape." + input] = extents_text(shape);
  }
  for (const auto& [label, size] : specialization.dims) {
    entries["ingot.dim." + label] = std::to_string(size);
  }
  for (const std::string& input : specialization.kept_inputs) entries["ingot.kept." + input] = "";
  for (const auto& [input, value] : frozen) {
    entries[std::string(kFrozenInputKey) + input] =
        specialization.values.contains(input) ? tensor_text(value) : "";
  }
  if (!passes.disabled.empty()) {
    entries[kDisabledKey] = join({passes.disabled.begin(), passes.disabled.end()}, ",");
  }
}

void record_state(Model& model, const StateLinks& links) {
  for (const auto& [output, input] : links) model.metadata[std::string(kStateKey) + output] = input;
}

void record_half_floats(Model& model) {
  if (const auto type = half_float_in(model.graph))
    model.metadata[kHalfFloatKey] = to_string(*type);
}

void record_self_test(Model& model, bool is_generated) {
  model.metadata["ingot.self_test"] = is_generated ? "generated" : "named";
}

void record_image_recipe(Model& model, const ImageRecipe& recipe) {
  if (recipe != ImageRecipe()) model.metadata[std::string(kImageRecipeKey)] = to_string(recipe);
}

void record_quantization(Model& model, const QuantizeOptions& options,
                         const QuantizationPlan& plan) {
  std::vector<std::string> words{name_of(options.mode)};
  if (options.needs_ranges()) words.push_back(name_of(options.ranges.method));
  if (options.needs_ranges() && options.ranges.method == RangeMethod::Percentile) {
    words.push_back(formatted("{}", options.ranges.percentile));
  }
  if (!options.has_sixteen_bits()) words.push_back("weight-range=" + name_of(options.weight_range));
  if (!options.per_channel) words.emplace_back("per-tensor");
  if (options.symmetric) words.emplace_back("symmetric");
  for (const Recovery recovery : options.skipped) words.push_back("skip=" + name_of(recovery));
  model.metadata[kQuantizationKey] = join(words, " ");
  // The source may have been quantized before.
  std::erase_if(model.metadata,
                [](const auto& entry) { return entry.first.starts_with(kFloatLayerKey); });
  for (const LayerPlan& layer : plan.layers) {
    if (!layer.is_quantized())
      model.metadata[std::string(kFloatLayerKey) + layer.name] = layer.reason;
  }
}

std::map<std::string, std::string> recorded_float_layers(const Model& model) {
  std::map<std::string, std::string> reasons;
  for (const auto& [key, reason] : model.metadata) {
    if (key.starts_with(kFloatLayerKey)) reasons[key.substr(kFloatLayerKey.size())] = reason;
  }
  return reasons;
}

std::map<std::string, std::optional<Tensor>> recorded_frozen_inputs(const Model& model) {
  std::map<std::string, std::optional<Tensor>> frozen;
  for (const auto& [key, text] : model.metadata) {
    if (!key.starts_with(kFrozenInputKey)) continue;
    frozen[key.substr(kFrozenInputKey.size())] =
        text.empty() ? std::nullopt : std::optional(parse_tensor(text));
  }
  return frozen;
}

std::set<std::string, std::less<>> recorded_disabled_passes(const Model& model) {
  const auto entry = model.metadata.find(kDisabledKey);
  if (entry == model.metadata.end()) return {};
  const std::vector<std::string> names = split(entry->second, ',');
  return {names.begin(), names.end()};
}

ImageRecipe recorded_image_recipe(const Model& model) {
  const auto entry = model.metadata.find(std::string(kImageRecipeKey));
  return entry == model.metadata.end() ? ImageRecipe() : ImageRecipe::parse(entry->second);
}

}  // namespace ingot
