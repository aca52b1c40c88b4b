// What changed between opsets in ways that their schemas do not tell. A refusal names what the
// opset lacks.
#include <array>

#include "exporter/onnx/node_form.h"
#include "exporter/onnx/onnx_writer.h"
#include "ir/convert.h"
#include "ir/ops/reduction/reduce.h"
#include "ir/ops/vision/resize.h"

namespace ingot {
namespace {

/// Opsets that are all too old for a form.
constexpr std::int64_t kNever = kNewestWrittenOpset + 1;

bool holds(const NodeForm& form, std::string_view name, const Attribute& value) {
  const auto attribute = form.attributes.find(name);
  return attribute != form.attributes.end() && attribute->second == value;
}

bool is_empty_constant(const Value* value) {
  return value != nullptr && value->constant() != nullptr && value->constant()->size() == 0;
}

/// Removes the last input, which has to be a constant if it is there.
std::optional<Extents> take_integers(NodeForm& form, std::size_t slot, std::string_view what) {
  if (slot >= form.inputs.size()) return std::nullopt;
  const Tensor* tensor = form.inputs[slot]->constant();
  if (tensor == nullptr) unsupported("{} as an input", what);
  form.inputs.resize(slot);
  return to_vector<std::int64_t>(*tensor);
}

void reduce(const Node& /*node*/, NodeForm& form) {
  const Extents axes = take_integers(form, 1, "axes").value_or(Extents());
  if (axes.empty()) return;
  form.attributes["axes"] = axes;
  form.attributes.erase("noop_with_empty_axes");
}

void dft(const Node& node, NodeForm& form) {
  const std::int64_t axis = take_integers(form, 2, "the axis").value_or(Extents{-2}).at(0);
  const std::optional<Dims>& shape = node.input(0)->type.shape;
  if (axis < 0 && !shape) unsupported("a negative axis of data of unknown rank");
  form.attributes["axis"] = axis < 0 ? axis + std::ssize(*shape) : axis;
  if (form.inputs.back() == nullptr) form.inputs.pop_back();
}

void grid_sample(const Node& node, NodeForm& form) {
  const std::optional<Dims>& shape = node.input(0)->type.shape;
  if (shape && shape->size() != 4) unsupported("data of rank {}", shape->size());
  auto& mode = std::get<std::string>(form.attributes.at("mode"));
  if (mode != "nearest") mode = "bi" + mode;
}

void roi_align(const Node& /*node*/, NodeForm& form) {
  if (!holds(form, "coordinate_transformation_mode", "output_half_pixel")) {
    unsupported("regions that are shifted by half a pixel");
  }
  form.attributes.erase("coordinate_transformation_mode");
}

void reshape(const Node& node, NodeForm& form) {
  const std::optional<Dims> sizes = node.operands().contents(1);
  if (sizes && std::ranges::all_of(*sizes, [](const Dim& size) { return differ(size, 0); })) {
    form.attributes.erase("allowzero");
  }
}

void pool(const Node& /*node*/, NodeForm& form) {
  const auto& dilations = std::get<Extents>(form.attributes.at("dilations"));
  if (std::ranges::count(dilations, 1) == std::ssize(dilations)) form.attributes.erase("dilations");
}

/// Parts of unequal size have been given their sizes by now.
void split_without_count(const Node& /*node*/, NodeForm& form) {
  form.attributes.erase("num_outputs");
}

void split(const Node& node, NodeForm& form) {
  if (node.input(1) != nullptr) {
    form.attributes.erase("num_outputs");
  } else {
    form.attributes["num_outputs"] = static_cast<std::int64_t>(node.output_count());
  }
}

/// Opset 11 wanted empty tensors for omitted inputs, and had one more mode.
void resize(const Node& node, NodeForm& form) {
  std::ranges::replace_if(std::span(form.inputs).subspan(1), is_empty_constant, nullptr);
  while (form.inputs.back() == nullptr) form.inputs.pop_back();
  const Resize& op = *node.op().as<Resize>();
  if (op.coordinate_transformation_mode == CoordinateMode::TfHalfPixelForNn &&
      op.mode == Interpolation::Nearest && op.nearest_mode == NearestMode::RoundPreferFloor) {
    form.attributes["coordinate_transformation_mode"] = name_of(CoordinateMode::HalfPixel);
    form.attributes["nearest_mode"] = name_of(NearestMode::Ceil);
  }
}

void batch_normalization(const Node& /*node*/, NodeForm& form) {
  constexpr std::size_t kWithRunningStatistics = 3;
  if (!holds(form, "training_mode", std::int64_t{0})) form.least_outputs = kWithRunningStatistics;
}

void optional(const Node& /*node*/, NodeForm& form) { form.attributes.clear(); }

void branches(const Node& /*node*/, NodeForm& form) { form.inputs.resize(1); }

struct OlderForm {
  std::string_view type;
  std::int64_t before_opset;
  void (*apply)(const Node&, NodeForm&);
};

constexpr auto kOlderForms = std::to_array<OlderForm>({
    {"AveragePool", 19, pool},
    {"BatchNormalization", kNever, batch_normalization},
    {"DFT", 20, dft},
    {"GridSample", 20, grid_sample},
    {"If", kNever, branches},
    {"LpPool", 18, pool},
    {"Optional", kNever, optional},
    {"Reshape", 14, reshape},
    {"Resize", kNever, resize},
    {"RoiAlign", 16, roi_align},
    {"Split", kNever, split},
    {"Split", 18, split_without_count},
});

struct NewerChoice {
  std::string_view type;
  std::string_view attribute;
  const char* choice;
  std::int64_t first_opset;
};

constexpr auto kNewerChoices = std::to_array<NewerChoice>({
    {"Pad", "mode", "wrap", 19},
    {"Resize", "coordinate_transformation_mode", "half_pixel_symmetric", 19},
    {"Resize", "coordinate_transformation_mode", "tf_half_pixel_for_nn", kNever},
    {"ScatterElements", "reduction", "max", 18},
    {"ScatterElements", "reduction", "min", 18},
    {"ScatterND", "reduction", "max", 18},
    {"ScatterND", "reduction", "min", 18},
});

}  // namespace

void use_older_form(const Node& node, std::int64_t opset, NodeForm& form) {
  constexpr std::int64_t kFirstWithAxesInput = 18;
  if (const auto own_inputs = form.attributes.extract("own_inputs")) {
    form.inputs.resize(std::get<std::int64_t>(own_inputs.mapped()));
  }
  // ONNX forbids the two together.
  if (form.attributes.contains("auto_pad") && !holds(form, "auto_pad", "NOTSET")) {
    form.attributes.erase("pads");
  }
  if (opset < kFirstWithAxesInput && form.type != ReduceSum::kName &&
      std::ranges::count(names_of(ReduceKind{}), form.type) > 0) {
    reduce(node, form);
  }
  for (const auto& [type, before_opset, apply] : kOlderForms) {
    if (form.type == type && opset < before_opset) apply(node, form);
  }
  for (const auto& [type, attribute, choice, first_opset] : kNewerChoices) {
    if (form.type == type && opset < first_opset && holds(form, attribute, choice)) {
      unsupported("{} = {}", attribute, quote(choice));
    }
  }
}

}  // namespace ingot
