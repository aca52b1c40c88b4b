#include "pipeline/data/dataset.h"

#include "ir/convert.h"
#include "pipeline/data/decoder_inputs.h"
#include "pipeline/embedded_recipe.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

/// Enough to keep the threads busy, and few enough that a large model's activations stay small.
constexpr std::int64_t kRowsAtATime = 8;
/// Of the largest tensor in a run on a piece, so that small rows do not take many runs.
constexpr std::int64_t kPieceBytes = std::int64_t{8} << 20;

bool is_run(DataUse use) { return use == DataUse::Run || use == DataUse::RunInPieces; }

std::map<std::string, Tensor> repeatable_values(const Model& model, DataUse use) {
  std::map<std::string, Tensor> values;
  if (is_run(use)) return values;
  for (const auto& [name, value] : recorded_frozen_inputs(model)) {
    if (value) values[name] = *value;
  }
  return values;
}

/// The graph, with the repeatable values as inputs that the data may leave out.
Graph interface_of(const Graph& graph, const std::map<std::string, Tensor>& repeatable) {
  Graph interface = graph.clone();
  for (const auto& [name, value] : repeatable) interface.add_input(name, Type::of(value), value);
  return interface;
}

SampleOptions sample_options(const DataOptions& data, const Model& model, DataUse use,
                             const ImageRecipe& recipe, const Notes& notes, const Graph* original) {
  SampleOptions options{.images = has_embedded_recipe(model) ? ImageRecipe() : recipe,
                        .frame = data.frame,
                        .is_stream = !data.state.empty(),
                        .other_graph = original,
                        .notes = notes};
  // With state, the rows of a batch are streams that have to stay together.
  if (!options.is_stream) {
    if (use == DataUse::Statistics || use == DataUse::RunInPieces) options.max_rows = kRowsAtATime;
    if (use == DataUse::SingleRows) options.max_rows = 1;
    if (use == DataUse::RunInPieces) options.piece_bytes = kPieceBytes;
  }
  for (const auto& [output, input] : data.state) options.optional_inputs.insert(input);
  const DecoderInputs decoder(model.graph);
  options.optional_inputs.merge(decoder.names());
  // The logits of one text are large enough.
  options.has_separate_rows = decoder.tokens() != nullptr && options.max_rows > 0 && !is_run(use);
  if (options.has_separate_rows) options.max_rows = 1;
  for (const auto& [name, value] : recorded_frozen_inputs(model)) {
    if (!value || is_run(use)) options.frozen_inputs.insert(name);
  }
  return options;
}

void describe_picture(const Sample& sample, const Notes& notes) {
  for (const auto& [name, datum] : sample.feed) {
    const std::vector<float> values = to_vector<float>(datum.tensor());
    if (values.empty()) continue;
    const auto [low, high] = std::ranges::minmax(values);
    notes(formatted("{} becomes {} with values from {:.4g} to {:.4g}", quote(sample.name), datum,
                    low, high));
  }
}

}  // namespace

Dataset::Dataset(const DataOptions& options, const Model& model, DataUse use, const Notes& notes,
                 const Graph* original)
    : recipe_(options.images.applied_to(recorded_image_recipe(model))),
      repeatable_(repeatable_values(model, use)),
      source_(options.source, interface_of(model.graph, repeatable_),
              sample_options(options, model, use, recipe_, notes, original)) {
  if (has_embedded_recipe(model)) {
    require(recipe_ == recorded_image_recipe(model),
            "the model applies its own picture recipe, which the image flags cannot change: {}",
            to_string(recorded_image_recipe(model)));
  } else if (source_.holds_images()) {
    describe_picture(read(0), notes);
  } else if (options.images != ImageOptions()) {
    notes("the data holds no pictures, so the image flags do not apply to it");
  }
}

Sample Dataset::read(std::size_t index) const {
  Sample sample = source_.read(index);
  for (const auto& [name, value] : repeatable_) {
    const auto fed = sample.feed.extract(name);
    require(!fed || fed.mapped().tensor() == value,
            "the input {} is frozen by --set, but the sample {} feeds it another value",
            quote(name), quote(sample.name));
  }
  return sample;
}

}  // namespace ingot
