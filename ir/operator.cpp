#include "ir/operator.h"

#include "base/limits.h"
#include "ir/convert.h"

namespace ingot {
namespace {

void require_count(std::size_t count, Arity arity, std::string_view noun) {
  if (count < arity.least)
    invalid("needs at least {}, found {}", counted(arity.least, noun), count);
  if (count > arity.most) invalid("takes at most {}, found {}", counted(arity.most, noun), count);
}

void check_signature(const Signature& signature, const Operands& in) {
  require_count(in.size(), signature.inputs, "input");
  require_count(in.output_count(), signature.outputs, "output");
  for (std::size_t i = 0; i < in.size(); ++i) {
    require(in.has(i) || i >= signature.inputs.least, "input {} is missing", i);
    if (in.has(i) && !signature.has(Trait::Containers)) {
      require(in.type(i).is_tensor(), "input {} must be a tensor, but is {}", i, in.type(i));
    }
  }
  if (in.has(0) && !signature.types.contains(in.element(0))) {
    unsupported("input 0 is {}, but the supported types are {}", in.element(0), signature.types);
  }
}

bool all_ranked(const Operands& in) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (in.has(i) && !in.ranked(i)) return false;
  }
  return true;
}

/// Refuses huge ranks and negative sizes, and drops contents that say nothing or do not fit the
/// type.
void settle(Type& type) {
  if (type.shape) {
    require_supported_rank(type.shape->size());
    for (const Dim& dim : *type.shape) {
      require(!dim.is_number() || dim.number() >= 0, "the output would have the shape {}",
              *type.shape);
    }
  }
  if (!type.contents) return;
  const std::optional<Extents> extents = type.extents();
  const auto overflows = [&](const Dim& dim) {
    return type.element == ElementType::I32 && dim.is_number() &&
           dim.number() != static_cast<std::int32_t>(dim.number());
  };
  if (!extents || extents->size() > 1 || std::ssize(*type.contents) > kMaxTrackedElements ||
      std::ssize(*type.contents) != element_count(*extents) ||
      std::ranges::all_of(*type.contents, &Dim::is_unknown) ||
      std::ranges::any_of(*type.contents, overflows)) {
    type.contents.reset();
  }
}

bool is_half(const Datum& datum) {
  return datum.is_tensor() && kHalfFloats.contains(datum.tensor().type());
}

bool touches_half(Inputs in, Outputs out) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (in.has(i) && is_half(in.datum(i))) return true;
  }
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (out.is_allocated(i) && kHalfFloats.contains(out[i].type())) return true;
  }
  return false;
}

}  // namespace

std::optional<Activation> Operator::Behavior::activation(const Operands& /*in*/) const {
  return std::nullopt;
}

std::optional<Operator> Operator::Behavior::permuted(const Permutation& /*permutation*/) const {
  return std::nullopt;
}

Dim Operator::Behavior::multiply_adds(const Operands& /*in*/) const { return 0; }

const void* Operator::Behavior::get(const std::type_info& /*type*/) const { return nullptr; }

Types Operator::infer(const Operands& in) const {
  check_signature(signature(), in);
  if (!has(Trait::AnyRank | Trait::Containers) && !all_ranked(in)) {
    Types unranked(in.output_count(), Type{in.element(0)});
    return unranked;
  }
  Types types = behavior_->infer(in);
  require(types.size() >= in.output_count(), "yields {} outputs here, but the node has {}",
          types.size(), in.output_count());
  types.resize(in.output_count());
  for (Type& type : types) settle(type);
  return types;
}

void Operator::evaluate(Inputs in, Outputs out) const {
  if (has(Trait::WidensHalf) && touches_half(in, out)) {
    evaluate_widened(
        in, out, [&](Inputs wide_in, Outputs wide_out) { behavior_->evaluate(wide_in, wide_out); });
  } else {
    behavior_->evaluate(in, out);
  }
}

bool Operator::operator==(const Operator& other) const {
  return name() == other.name() && attributes() == other.attributes();
}

std::string to_string(const Operator& op) {
  std::vector<std::string> parts;
  for (const auto& [name, attribute] : op.attributes()) {
    parts.push_back(printable(name) + "=" + describe(attribute));
  }
  return printable(op.name()) + (parts.empty() ? "" : "<" + join(parts) + ">");
}

void evaluate_widened(Inputs in, Outputs out, const std::function<void(Inputs, Outputs)>& work) {
  std::vector<Datum> wide(in.size() + out.size());
  std::vector<const Datum*> inputs(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) continue;
    wide[i] = is_half(in.datum(i)) ? convert(in[i], ElementType::F32) : in.datum(i);
    inputs[i] = &wide[i];
  }
  std::vector<Datum*> outputs(out.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    outputs[i] = &wide[in.size() + i];
    if (!out.is_allocated(i)) continue;
    const bool half = kHalfFloats.contains(out[i].type());
    *outputs[i] = half ? Tensor::uninitialized(ElementType::F32, out[i].shape()) : out[i];
  }
  work(Inputs(inputs), Outputs(outputs));
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (out.is_allocated(i)) {
      convert_into(outputs[i]->tensor(), out[i]);
    } else {
      // An f32 output whose shape depends on the data stands for input 0's type.
      const Tensor& result = outputs[i]->tensor();
      const bool narrows = result.type() == ElementType::F32 && is_half(in.datum(0));
      out.set(i, narrows ? convert(result, in[0].type()) : result);
    }
  }
}

}  // namespace ingot
