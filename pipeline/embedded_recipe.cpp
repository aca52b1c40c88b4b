#include "pipeline/embedded_recipe.h"

#include <utility>

#include "importer/samples/image_tensor.h"
#include "ir/inference.h"
#include "ir/input_conversion.h"
#include "ir/ops/quantization/cast.h"
#include "ir/ops/shape/reshape.h"
#include "ir/ops/shape/transpose.h"
#include "pipeline/provenance.h"

namespace ingot {
namespace {

/// The input's name follows. The value is the shape that it had, with 0 for a free size.
constexpr std::string_view kEmbeddedKey = "ingot.embedded.";

std::size_t find_picture_input(const Graph& graph) {
  std::vector<std::size_t> needed;
  std::vector<std::size_t> of_rank_four;
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const GraphInput& input = graph.inputs()[i];
    if (input.default_value) continue;
    needed.push_back(i);
    if (input.value->type.shape && input.value->type.shape->size() == 4) of_rank_four.push_back(i);
  }
  if (needed.size() == 1) return needed.front();
  require(of_rank_four.size() == 1,
          "it needs one input for pictures, but the model has {} with four axes",
          of_rank_four.size());
  return of_rank_four.front();
}

/// Adds the nodes from the frames to what the input was, before all others.
Value* add_recipe(Graph& graph, Value* frames, const Type& type, const ImageRecipe& recipe) {
  const ImageLayout layout(type);
  const Node* const first = graph.nodes().empty() ? nullptr : &graph.nodes().front();
  const auto add = [&](Operator op, std::vector<Value*> inputs) {
    return graph.add_node({std::move(op), std::move(inputs)}, first).output();
  };
  Tensor table = picture_table(recipe, layout);
  // Raises if the input's type cannot hold the values.
  const Tensor in_own_type = convert_faithfully(table, type.element);
  if (type.element == ElementType::U8) table = in_own_type;
  Value* picture = add(picture_fit(recipe, layout), {frames, graph.add_constant(table)});
  const Dims& sizes = *picture->type.shape;
  require((layout.size.height == 0 || sizes[1] == layout.size.height) &&
              (layout.size.width == 0 || sizes[2] == layout.size.width),
          "it is {}, but the recipe does not give that size; change --resize or --crop", type);
  if (!layout.is_channels_last) picture = add(Transpose{to_channels_first(4)}, {picture});
  Extents absent;
  if (!layout.has_batch_axis) absent.push_back(0);
  if (!layout.has_channel_axis) absent.push_back(1);
  if (!absent.empty())
    picture = add(Squeeze{}, {picture, graph.add_constant(Tensor::vector(absent))});
  return type.element == table.type() ? picture : add(Cast{type.element}, {picture});
}

void embed_at(Model& model, std::size_t index) {
  Graph& graph = model.graph;
  const GraphInput& input = graph.inputs()[index];
  Value* const frames = input.value;
  const Type type = frames->type;
  require(type.shape.has_value(), "its shape is unknown; give it with --shape");
  const bool has_batch = ImageLayout(type).has_batch_axis;
  const std::set<Use> readers = frames->uses();
  require(!frames->is_graph_output(), "it is an output too");
  graph.retype_input(
      index,
      {ElementType::U8, Dims{has_batch ? type.shape->front() : Dim(1), input_symbol(input.name, 1),
                             input_symbol(input.name, 2), 3}},
      {has_batch ? input.label(0) : "", "frame_height", "frame_width", ""});
  Value* const picture = add_recipe(graph, frames, type, recorded_image_recipe(model));
  // Profiles know the picture by the input's name.
  picture->origin = std::exchange(frames->origin, {input.name + "/frames"});
  for (const Use& use : readers) graph.set_input(*use.node, use.slot, picture);
  refresh_types(graph);
  Extents fixed;
  for (const Dim& dim : *type.shape) fixed.push_back(dim.is_number() ? dim.number() : 0);
  model.metadata[std::string(kEmbeddedKey) + input.name] = extents_text(fixed);
}

}  // namespace

void embed_recipe(Model& model, bool is_scale_stated) {
  const std::size_t index = with_context([] { return std::string("--embed-preprocess"); },
                                         [&] { return find_picture_input(model.graph); });
  const GraphInput& input = model.graph.inputs()[index];
  if (!is_scale_stated) require_raw_pixels(input.name, input.value->type.element);
  with_context([&] { return "--embed-preprocess: the input " + quote(input.name); },
               [&] { embed_at(model, index); });
}

void embed_recipe_like(const Model& made, Model& original) {
  for (std::size_t index = 0; index < original.graph.inputs().size(); ++index) {
    const GraphInput& input = original.graph.inputs()[index];
    const std::string key = std::string(kEmbeddedKey) + input.name;
    if (!made.metadata.contains(key) || original.metadata.contains(key)) continue;
    const Extents fixed = OptionType<Extents>::read({made.metadata.at(key)});
    std::optional<Dims>& shape = input.value->type.shape;
    if (!shape) shape = Dims(fixed.size());
    if (shape->size() != fixed.size()) continue;
    for (std::size_t axis = 0; axis < fixed.size(); ++axis) {
      if (fixed[axis] > 0 && !(*shape)[axis].is_number()) (*shape)[axis] = fixed[axis];
    }
    original.metadata[std::string(kImageRecipeKey)] = to_string(recorded_image_recipe(made));
    with_context([&] { return "the original's input " + quote(input.name); },
                 [&] { embed_at(original, index); });
  }
}

bool has_embedded_recipe(const Model& model) {
  const auto entry = model.metadata.lower_bound(std::string(kEmbeddedKey));
  return entry != model.metadata.end() && entry->first.starts_with(kEmbeddedKey);
}

}  // namespace ingot
