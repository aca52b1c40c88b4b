#include "compare/kinds/roles.h"

#include <cmath>
#include <unordered_map>

#include "compare/fidelity.h"
#include "compare/kinds/classes.h"
#include "ir/convert.h"
#include "ir/ops/normalization/softmax.h"
#include "ir/ops/reduction/top_k.h"
#include "ir/ops/vision/non_max_suppression.h"

namespace ingot {
namespace {

using Words = std::initializer_list<std::string_view>;

/// A shorter row is no embedding, and a shorter signal is none either, unless the user says so.
constexpr std::int64_t kLeastFeatures = 16;
constexpr std::int64_t kLeastSignalLength = 128;

bool mentions_any(const std::string& name, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return mentions(name, word); });
}

bool is_among(std::string_view op, Words ops) { return std::ranges::count(ops, op) > 0; }

/// Weights may be transposed or dequantized on their way.
bool holds_weights(const Value* value) {
  while (value != nullptr && value->producer() != nullptr) value = value->producer()->input(0);
  return value != nullptr && value->constant() != nullptr;
}

/// The input whose meaning the node's result keeps, or null.
const Value* passed_on(const Node& node) {
  const std::string_view op = node.op().name();
  if (node.op().has(Trait::Reshapes) ||
      is_among(op, {"Identity", "Cast", "Transpose", "QuantizeLinear", "DequantizeLinear"})) {
    return node.input(0);
  }
  if (!is_among(op, {"Add", "Sub", "Mul", "Div", "Gather"})) return nullptr;
  if (holds_weights(node.input(0))) return node.input(1);
  return op != "Gather" && holds_weights(node.input(1)) ? node.input(0) : nullptr;
}

const Node* source_of(const Value* value) {
  while (value->producer() != nullptr && passed_on(*value->producer()) != nullptr)
    value = passed_on(*value->producer());
  return value->producer();
}

std::optional<std::int64_t> softmax_axis(const Node* node) {
  if (node == nullptr) return std::nullopt;
  if (const auto* softmax = node->op().as<Softmax>()) return softmax->axis;
  if (const auto* softmax = node->op().as<LogSoftmax>()) return softmax->axis;
  return node->op().name() == "Identity" ? softmax_axis(node->input(0)->producer()) : std::nullopt;
}

Picking selection_by(const Node& node) {
  if (const auto* op = node.op().as<NonMaxSuppression>())
    return op->center_point_box ? Picking::CentreSuppression : Picking::CornerSuppression;
  Picking selection = node.op().is<TopK>() ? Picking::TopK : Picking::None;
  for (const Graph& body : node.bodies) {
    for (const Node& inner : body.nodes()) selection = std::max(selection, selection_by(inner));
  }
  return selection;
}

/// The strongest selection that each value has been through.
std::unordered_map<const Value*, Picking> selections_in(const Graph& graph) {
  std::unordered_map<const Value*, Picking> selections;
  for (const Node& node : graph.nodes()) {
    Picking selection = selection_by(node);
    for (const Value* input : node.inputs()) selection = std::max(selection, selections[input]);
    for (const Value* output : node.outputs()) selections[output] = selection;
  }
  return selections;
}

bool has_state_name(const std::string& name, const Graph& graph) {
  const auto is_state = [](const std::string& it) {
    return mentions_any(it, {"present", "past", "cache", "state"}) && !mentions(it, "hidden_state");
  };
  return name.starts_with("present") ||
         (is_state(name) && std::ranges::any_of(graph.inputs(), is_state, &GraphInput::name));
}

bool has_unit_rows(const std::vector<float>& values, std::int64_t width) {
  constexpr double kSlack = 0.01;
  for (std::size_t start = 0; start < values.size(); start += width) {
    double power = 0;
    for (const float value : std::span(values).subspan(start, width)) power += value * value;
    if (!(std::abs(power - 1) < kSlack)) return false;
  }
  return true;
}

/// Sound swings about zero, and each value is like the one before.
bool swings_smoothly(const std::vector<float>& values) {
  double sum = 0;
  double power = 0;
  double product = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    sum += values[i];
    power += double{values[i]} * values[i];
    product += double{values[i]} * values[i - 1];
  }
  return 2 * product > power && 10 * sum * sum < power * static_cast<double>(values.size());
}

}  // namespace

RoleFinder::RoleFinder(const Graph& graph, const std::map<std::string, OutputKind>& given,
                       const std::set<std::string>& fed_back) {
  std::unordered_map<const Value*, Picking> selections = selections_in(graph);
  for (const auto& [name, value] : graph.outputs()) {
    Clues& clues = clues_.emplace_back(name);
    if (given.contains(name)) clues.given = given.at(name);
    clues.is_fed_back = fed_back.contains(name);
    clues.has_state_name = has_state_name(name, graph);
    clues.softmax_axis = softmax_axis(value->producer());
    clues.selection = selections[value];
    const Node* source = source_of(value);
    if (source == nullptr) continue;
    clues.source = source->op().name();
    if (const auto* op = source->op().as<TopK>()) {
      clues.top_k = source->id();
      if (source == value->producer()) clues.top_k_axis = op->axis;
    }
  }
}

OutputKind RoleFinder::kind_of(const Clues& clues, const Tensor& tensor) {
  if (holds_labels(tensor.type())) return clues.top_k ? OutputKind::Ranking : OutputKind::Classes;
  if (!kFloats.contains(tensor.type()) || tensor.size() == 0 || tensor.rank() == 0 || clues.top_k)
    return OutputKind::Values;
  const std::int64_t width = tensor.shape().back();
  if (is_among(clues.source, {"Softmax", "LogSoftmax"}) ||
      (mentions_any(clues.name, {"logit", "prob"}) && clues.source != "Sigmoid")) {
    return OutputKind::Classes;
  }
  if (tensor.rank() > 3) return OutputKind::Values;
  const bool is_long = width >= kLeastSignalLength;
  if (is_long && mentions_any(clues.name, {"audio", "wav", "speech", "signal"}))
    return OutputKind::Signal;
  const std::vector<float> values = to_vector<float>(tensor);
  if (width >= kLeastFeatures && tensor.rank() > 1 &&
      (mentions_any(clues.name, {"embed", "pool", "hidden"}) || has_unit_rows(values, width) ||
       is_among(clues.source, {"LayerNormalization", "RMSNormalization", "GlobalAveragePool"}))) {
    return OutputKind::Embedding;
  }
  return is_long && swings_smoothly(values) ? OutputKind::Signal : OutputKind::Values;
}

OutputRole RoleFinder::role_of(const Clues& clues, const Datum& datum) const {
  const auto is_state = [](const Clues& it) { return it.is_fed_back || it.has_state_name; };
  OutputRole role{.is_fed_back = clues.is_fed_back, .rank_axis = clues.top_k_axis};
  // States are judged by the other outputs, so there must be some.
  if (is_state(clues) && !std::ranges::all_of(clues_, is_state)) role.kind = OutputKind::State;
  if (role.kind == OutputKind::State || !datum.is_tensor()) {
    role.kind = clues.given.value_or(role.kind);
    if (role.kind == OutputKind::State || !datum.is_tensor()) return role;
  }
  const Tensor& tensor = datum.tensor();
  role.kind = clues.given ? *clues.given : kind_of(clues, tensor);
  if (holds_labels(tensor.type())) return role;

  const bool is_scored = role.kind == OutputKind::Classes;
  const bool is_guessed = role.kind == OutputKind::Values && !clues.given && !is_state(clues);
  const bool has_one_channel = tensor.rank() < 2 || (tensor.rank() == 4 && tensor.shape()[1] == 1);
  role.is_from_sigmoid =
      clues.source == "Sigmoid" &&
      std::ranges::all_of(to_vector<float>(tensor), [](float it) { return it >= 0 && it <= 1; });
  role.is_binary = (is_scored || is_guessed) && role.is_from_sigmoid &&
                   (has_one_channel || !holds_scores(tensor));
  if (tensor.rank() == 3 && (is_scored || mentions(clues.source, "matmul"))) role.class_axis = -1;
  if (tensor.rank() > 3 &&
      (is_scored || is_among(clues.source, {"Conv", "ConvTranspose", "Resize"}))) {
    role.class_axis = 1;
  }
  if (clues.softmax_axis && tensor.rank() > 2) role.class_axis = clues.softmax_axis;
  const bool has_classes = role.is_binary || class_split(tensor, role);
  require(has_classes || clues.given != OutputKind::Classes || tensor.size() == 0,
          "--kind: the output {} is {}, which has no axis of classes", quote(clues.name), tensor);
  if (is_scored && !has_classes) role.kind = OutputKind::Values;
  role.is_guess = has_classes && is_guessed && !clues.top_k;
  return role;
}

std::optional<Detector> RoleFinder::detector_among(std::span<const Datum> outputs) const {
  const bool is_given = std::ranges::count(clues_, OutputKind::Detections, &Clues::given) > 0;
  std::vector<DetectorPart> parts;
  for (std::size_t i = 0; i < clues_.size(); ++i) {
    const Clues& clues = clues_[i];
    const bool is_free = !clues.given && !clues.is_fed_back && !clues.has_state_name &&
                         !(clues.top_k && outputs.size() <= 2);
    if (!outputs[i].is_tensor() || !(is_free || clues.given == OutputKind::Detections)) continue;
    parts.push_back(
        {i, clues.name, outputs[i].tensor(), clues.selection,
         clues.given || clues.source == "Concat" || mentions_any(clues.name, {"box", "det"})});
  }
  std::optional<Detector> detector = find_detector(std::move(parts));
  for (std::size_t i = 0; is_given && i < clues_.size(); ++i) {
    require(clues_[i].given != OutputKind::Detections || (detector && detector->has(i)),
            "--kind: the output {} is {}, which is no known form of detections",
            quote(clues_[i].name), outputs[i]);
  }
  return detector;
}

Roles RoleFinder::find(std::span<const Datum> outputs) const {
  Roles roles{.detector = detector_among(outputs)};
  for (std::size_t i = 0; i < clues_.size(); ++i) {
    const bool detects = roles.detector && roles.detector->has(i);
    OutputRole& role = roles.outputs.emplace_back(detects ? OutputRole{OutputKind::Detections}
                                                          : role_of(clues_[i], outputs[i]));
    for (std::size_t j = 0; role.kind == OutputKind::Ranking && j < clues_.size(); ++j) {
      if (j != i && clues_[i].top_k && clues_[j].top_k == clues_[i].top_k &&
          kFloats.contains(outputs[j].tensor().type())) {
        role.scores = j;
      }
    }
  }
  return roles;
}

}  // namespace ingot
