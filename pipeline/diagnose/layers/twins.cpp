#include "pipeline/diagnose/layers/twins.h"

#include <regex>

#include "ir/ops/fused/row_quantization.h"
#include "ir/ops/quantization/integer_conv.h"
#include "ir/ops/quantization/integer_matmul.h"

namespace ingot {
namespace {

constexpr TypeSet kCodes = kBytes | TypeSet{ElementType::U16, ElementType::I16};

using Codings = std::unordered_map<const Value*, Quantization>;

std::optional<Quantization> parameters_at(const Node& node, std::size_t scale_slot) {
  const Operands in = node.operands();
  const std::optional<double> scale = in.scalar(scale_slot);
  const std::optional<double> zero_point = in.has(scale_slot + 1) ? in.scalar(scale_slot + 1) : 0;
  if (!scale || !zero_point || !(*scale > 0)) return std::nullopt;
  return Quantization{static_cast<float>(*scale), static_cast<std::int64_t>(*zero_point)};
}

Codings find_codings(const DataFlow& flow) {
  Codings codings;
  for (const Node* node : flow.nodes()) {
    if (node->output_count() == 0 || !kCodes.contains(node->output()->type.element)) continue;
    const auto moved = codings.find(flow.source(node->input(0)));
    if (const auto quantization = written_quantization(*node)) {
      codings[node->output()] = *quantization;
    } else if (moved != codings.end() &&
               (node->op().has(Trait::Reshapes) || node->op().has(Trait::SelectsElements))) {
      const Quantization kept = moved->second;
      for (const Value* output : node->outputs()) codings[output] = kept;
    }
  }
  return codings;
}

std::optional<Quantization> coding_of(const Codings& codings, const Value* value) {
  const auto found = codings.find(value);
  return found != codings.end() ? std::optional(found->second) : std::nullopt;
}

bool holds_numbers(const Value* value, const Codings& codings) {
  return value->type.is_tensor() &&
         (kFloats.contains(value->type.element) || codings.contains(value));
}

bool is_only_quantized(const Value* value, const Codings& codings) {
  return !value->is_graph_output() && !value->uses().empty() &&
         std::ranges::all_of(value->uses(), [&](const Use& use) {
           return use.node->op().is<QuantizeLinear>() && codings.contains(use.node->output());
         });
}

class TwinFinder {
 public:
  TwinFinder(const DataFlow& original, const DataFlow& candidate)
      : candidate_(candidate),
        original_codings_(find_codings(original)),
        candidate_codings_(find_codings(candidate)) {
    for (const Node* node : original.nodes()) {
      for (const Value* output : node->outputs()) {
        if (!original.carries_data(output) || !holds_numbers(output, original_codings_)) continue;
        originals_.emplace(output->origin.tensor, output);
        is_original_quantized_ = is_original_quantized_ || original_codings_.contains(output);
      }
    }
  }

  std::vector<Twin> find() {
    std::vector<Twin> twins;
    for (const Node* node : candidate_.nodes()) {
      for (const Value* output : node->outputs()) {
        const std::optional<Twin> twin = claim_of(output);
        if (!twin) continue;
        held_.emplace(output, *twin);
        if (!is_converted(*twin) && !is_only_quantized(output, candidate_codings_) &&
            can_be_compared(*twin)) {
          twins.push_back(*twin);
        }
      }
    }
    return twins;
  }

 private:
  const Twin* held_by(const Value* value) const {
    const auto found = held_.find(candidate_.source(value));
    return found != held_.end() ? &found->second : nullptr;
  }

  std::optional<Twin> claim_of(const Value* value) const {
    if (!candidate_.carries_data(value) || !holds_numbers(value, candidate_codings_)) return {};
    const Node& node = *value->producer();
    std::optional<Twin> twin = named_twin(value->origin);
    const Twin* read = held_by(node.input(0));
    if (!twin && read != nullptr &&
        (node.op().is<QuantizeLinear>() || node.op().is<DequantizeLinear>())) {
      twin = *read;
    }
    if (twin) {
      twin->candidate = value;
      twin->candidate_codes = coding_of(candidate_codings_, value);
    }
    return twin;
  }

  /// Takes off, one by one, the endings that Ingot and ONNX Runtime add to a tensor's name.
  std::optional<Twin> named_twin(const ValueOrigin& origin) const {
    static const std::regex ending("(#[0-9]+|_quantized|(/equalized|/smoothed|_scaled))$");
    Twin twin{.permutation = origin.permutation, .channel_scale = origin.channel_scale};
    std::string name = origin.tensor;
    while (!originals_.contains(name)) {
      std::smatch match;
      if (!std::regex_search(name, match, ending)) return std::nullopt;
      twin.has_unstated_scale = twin.has_unstated_scale || match[2].matched;
      name.resize(match.position());
    }
    twin.original = originals_.at(name);
    // An original that quantizes the tensor as well makes the same error.
    if (is_only_quantized(twin.original, original_codings_)) {
      twin.original = twin.original->uses().begin()->node->output();
    }
    twin.original_codes = coding_of(original_codings_, twin.original);
    return twin;
  }

  bool is_converted(const Twin& twin) const {
    return std::ranges::any_of(twin.candidate->producer()->inputs(), [&](const Value* input) {
      const Twin* read = held_by(input);
      return read != nullptr && read->original == twin.original &&
             (!is_only_quantized(read->candidate, candidate_codings_) || is_converted(*read));
    });
  }

  /// Codes that a pass moved ahead of the original's own quantization are no error.
  bool can_be_compared(const Twin& twin) const {
    return !is_original_quantized_ || !twin.candidate_codes || twin.original_codes ||
           twin.original->producer()->op().is<DequantizeLinear>();
  }

  const DataFlow& candidate_;
  Codings original_codings_;
  Codings candidate_codings_;
  bool is_original_quantized_ = false;
  std::map<std::string, const Value*> originals_;
  std::unordered_map<const Value*, Twin> held_;
};

}  // namespace

std::optional<Quantization> written_quantization(const Node& node) {
  constexpr std::size_t kQLinearOutputScale = 6;
  const Operator& op = node.op();
  if (op.is<QuantizeLinear>()) return parameters_at(node, 1);
  if (op.is<QLinearConv>() || op.is<QLinearMatMul>())
    return parameters_at(node, kQLinearOutputScale);
  if (const auto* rows = op.as<FusedRowQuantization>()) {
    return rows->dynamic ? std::nullopt : std::optional(rows->quantization);
  }
  std::optional<Quantization> quantization;
  if (op.has(Trait::Internal)) {
    AttributeReader attributes(op.attributes());
    visit_quantization("output", quantization, attributes);
  }
  return quantization;
}

std::vector<Twin> find_twins(const DataFlow& original, const DataFlow& candidate) {
  return TwinFinder(original, candidate).find();
}

}  // namespace ingot
