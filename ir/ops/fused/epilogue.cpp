#include "ir/ops/fused/epilogue.h"

#include <cmath>

#include "ir/convert.h"
#include "ir/nan_code.h"
#include "ir/ops/elementwise/arithmetic.h"
#include "ir/strided_copy.h"

namespace ingot {
namespace {

// A step is stored as a name and two numbers: an activation's alpha and beta, or an operand's scale
// and zero point, with a scale of 0 for an f32 operand or none.
constexpr auto kStepNames = std::to_array<std::string_view>(
    {"", "Add", "Mul", "Sub", "SubFrom", "Div", "DivInto", "Min", "Max", "PRelu", "Abs", "Square",
     "Sqrt", "Reciprocal", "Exp", "Log", "Erf", "Softplus", "Softsign"});

EpilogueStep parse_step(const std::string& name, float first, float second) {
  if (const auto* found = std::find(kStepNames.begin() + 1, kStepNames.end(), name);
      found != kStepNames.end()) {
    EpilogueStep step{static_cast<EpilogueStep::Kind>(found - kStepNames.begin())};
    require(first == 0 || step.has_operand(), "the epilogue step {} has no parameters", name);
    if (first == 0) return step;
    require(second >= 0 && second <= UINT8_MAX, "an operand has the zero point {}", second);
    step.operand = {first, static_cast<std::int64_t>(second)};
    return step;
  }
  const auto names = names_of(Activation::Kind{});
  const std::size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size()) unsupported("the epilogue step {} is not known", quote(name));
  return {.activation = {static_cast<Activation::Kind>(index), first, second}};
}

void require_valid(const Quantization& quantization) {
  require(quantization.is_valid(), "the scale {} and zero point {} are no valid u8 quantization",
          quantization.scale, quantization.zero_point);
}

}  // namespace

std::uint8_t Quantization::quantize(float real) const {
  const float steps = std::nearbyint(real / scale) + static_cast<float>(zero_point);
  if (std::isnan(steps)) refuse_to_quantize_nan();
  return steps >= 0 ? static_cast<std::uint8_t>(std::min<float>(steps, UINT8_MAX)) : 0;
}

bool Quantization::is_valid() const {
  return std::isnormal(scale) && scale > 0 && zero_point >= 0 && zero_point <= UINT8_MAX;
}

void visit_quantization(const std::string& prefix, const std::optional<Quantization>& field,
                        AttributeWriter& visit) {
  if (!field) return;
  visit(prefix + "_scale", field->scale);
  visit(prefix + "_zero_point", field->zero_point);
}

void visit_quantization(const std::string& prefix, std::optional<Quantization>& field,
                        AttributeReader& visit) {
  if (!visit.has(prefix + "_scale")) return;
  visit(prefix + "_scale", field.emplace().scale);
  visit.required(prefix + "_zero_point", field->zero_point);
}

void require_activation(const Operands& in, std::size_t slot,
                        const std::optional<Quantization>& quantization) {
  const ElementType expected = quantization ? ElementType::U8 : ElementType::F32;
  require(in.element(slot) == expected, "input {} must be {}, but is {}", slot, expected,
          in.element(slot));
  if (quantization) require_valid(*quantization);
}

Tensor real_values(const Tensor& tensor, const std::optional<Quantization>& quantization) {
  if (!quantization) return tensor;
  Tensor real = Tensor::uninitialized(ElementType::F32, tensor.shape());
  std::ranges::transform(tensor.values<std::uint8_t>(), real.mutable_values<float>().begin(),
                         [&](std::uint8_t stored) { return quantization->dequantize(stored); });
  return real;
}

double EpilogueStep::operator()(double x, double y) const {
  switch (kind) {
    case Kind::Add:
      return x + y;
    case Kind::Multiply:
      return x * y;
    case Kind::Subtract:
      return x - y;
    case Kind::SubtractFrom:
      return y - x;
    case Kind::Divide:
      return x / y;
    case Kind::DivideInto:
      return y / x;
    case Kind::Minimum:
      return arithmetic::kMinimum(x, y);
    case Kind::Maximum:
      return arithmetic::kMaximum(x, y);
    case Kind::PRelu:
      return x < 0 ? x * y : x;
    case Kind::Abs:
      return std::abs(x);
    case Kind::Square:
      return x * x;
    case Kind::Sqrt:
      return std::sqrt(x);
    case Kind::Reciprocal:
      return 1 / x;
    case Kind::Exp:
      return std::exp(x);
    case Kind::Log:
      return std::log(x);
    case Kind::Erf:
      return std::erf(x);
    case Kind::Softplus:
      return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case Kind::Softsign:
      return x / (1 + std::abs(x));
    case Kind::Activation:
      break;
  }
  return activation(x);
}

void Epilogue::fields(const Epilogue& self, AttributeWriter& visit) {
  std::vector<std::string> names;
  std::vector<float> numbers;
  for (const EpilogueStep& step : self.steps) {
    if (step.kind != EpilogueStep::Kind::Activation) {
      const Quantization operand = step.operand.value_or(Quantization{0, 0});
      names.emplace_back(kStepNames.at(static_cast<std::size_t>(step.kind)));
      numbers.insert(numbers.end(), {operand.scale, static_cast<float>(operand.zero_point)});
    } else {
      names.push_back(name_of(step.activation.kind));
      numbers.insert(numbers.end(), {step.activation.alpha, step.activation.beta});
    }
  }
  if (!names.empty()) {
    visit("epilogue", names);
    visit("epilogue_parameters", numbers);
  }
  visit_quantization("output", self.output, visit);
}

void Epilogue::fields(Epilogue& self, AttributeReader& visit) {
  std::vector<std::string> names;
  std::vector<float> numbers;
  visit("epilogue", names);
  visit("epilogue_parameters", numbers);
  require(numbers.size() == 2 * names.size(), "an epilogue of {} steps has {} parameters",
          names.size(), numbers.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    self.steps.push_back(parse_step(names[i], numbers[2 * i], numbers[(2 * i) + 1]));
  }
  visit_quantization("output", self.output, visit);
}

std::size_t Epilogue::operand_count() const {
  return std::ranges::count_if(steps, &EpilogueStep::has_operand);
}

Type Epilogue::infer(std::optional<Dims> shape, const Operands& in, std::size_t first_operand,
                     std::size_t later_inputs) const {
  std::size_t slot = first_operand;
  for (const EpilogueStep& step : steps) {
    if (!step.has_operand()) continue;
    require_activation(in, slot, step.operand);
    shape =
        shape && in.ranked(slot) ? std::optional(broadcast(*shape, in.dims(slot))) : std::nullopt;
    ++slot;
  }
  slot += later_inputs;
  require(in.size() <= slot, "has {} inputs, but reads only {}", in.size(), slot);
  if (output) require_valid(*output);
  return {output ? ElementType::U8 : ElementType::F32, shape};
}

void Epilogue::evaluate(const Tensor& result, Inputs in, std::size_t first_operand,
                        Tensor& target) const {
  std::vector<float> values = to_vector<float>(broadcasted(result, target.shape()));
  std::size_t slot = first_operand;
  for (const EpilogueStep& step : steps) {
    if (!step.has_operand()) {
      for (float& value : values) value = static_cast<float>(step(value));
      continue;
    }
    const Tensor operand = broadcasted(real_values(in[slot++], step.operand), target.shape());
    std::ranges::transform(values, operand.values<float>(), values.begin(),
                           [&](float a, float b) { return static_cast<float>(step(a, b)); });
  }
  if (output) {
    std::ranges::transform(values, target.mutable_values<std::uint8_t>().begin(),
                           [&](float real) { return output->quantize(real); });
  } else {
    std::ranges::copy(values, target.mutable_values<float>().begin());
  }
}

}  // namespace ingot
