// The com.microsoft operators that ONNX Runtime's quantizer writes, as standard operators.
#include "importer/onnx/translations/microsoft/spelling.h"
#include "ir/ops/linear/matmul.h"
#include "ir/ops/quantization/quantize_linear.h"

namespace ingot::microsoft {
namespace {

/// "Add" for "com.microsoft.QLinearAdd".
std::string float_twin(const NodeImport& node) {
  return node.type.substr(std::string_view("com.microsoft.QLinear").size());
}

/// The real values of the codes in this slot, whose scale and zero point come next.
Value* dequantized(NodeImport& node, std::size_t slot, std::int64_t axis = 1) {
  Values inputs{node.input(slot), node.input(slot + 1)};
  if (Value* zero_point = node.optional_input(slot + 2)) inputs.push_back(zero_point);
  return node.add(DequantizeLinear{.axis = axis}, inputs);
}

/// Quantizes with the scale in this slot and the zero point in the next. Without a zero point, the
/// codes have the type of input 0.
Values quantized(NodeImport& node, Value* real, std::size_t slot) {
  Value* zero_point = node.optional_input(slot + 1);
  if (zero_point == nullptr) {
    zero_point = node.constant(Tensor::zeros(node.input(0)->type.element, {}));
  }
  return {node.add(QuantizeLinear{}, {real, node.input(slot), zero_point})};
}

Values standard_twin(NodeImport& node) {
  return import_as(node, node.type.substr(node.type.rfind('.') + 1), node.inputs);
}

Values unary(NodeImport& node) {
  return quantized(node, import_as(node, float_twin(node), {dequantized(node, 0)})[0], 3);
}

Values binary(NodeImport& node) {
  const Values reals{dequantized(node, 0), dequantized(node, 3)};
  return quantized(node, import_as(node, float_twin(node), reals)[0], 6);
}

Values pool(NodeImport& node) {
  if (!node.attributes.take<bool>("channels_last").value_or(false)) return unary(node);
  const std::optional<Dims>& shape = node.input(0)->type.shape;
  if (!shape) unsupported("channels_last needs an input of known rank");
  const std::int64_t rank = std::ssize(*shape);
  require(rank >= 3, "the input needs a batch, an image and channels, but is {}", *shape);
  node.set_input(0, transposed(node, node.input(0), to_channels_first(rank)));
  return {transposed(node, unary(node)[0], to_channels_last(rank))};
}

/// The attribute `opset` says which version of Softmax is meant.
Values softmax(NodeImport& node) {
  std::int64_t opset = 0;
  node.attributes.required("opset", opset);
  node.attributes.remaining().try_emplace("axis", std::int64_t{-1});
  return quantized(node, import_as(node, "Softmax", {dequantized(node, 0)}, opset)[0], 3);
}

Values concat(NodeImport& node) {
  require(node.inputs.size() % 3 == 2 && node.optional_input(1) != nullptr,
          "needs the output's scale and zero point, then three inputs for each part");
  Values parts;
  for (std::size_t slot = 2; slot < node.inputs.size(); slot += 3) {
    parts.push_back(dequantized(node, slot));
  }
  return quantized(node, import_as(node, "Concat", parts)[0], 0);
}

Values where(NodeImport& node) {
  require(node.optional_input(8) != nullptr, "the output's zero point is missing");
  const Values inputs{node.input(0), dequantized(node, 1), dequantized(node, 4)};
  return quantized(node, import_as(node, "Where", inputs)[0], 7);
}

/// C is added to the integer sums, so both scales and alpha apply to it. Without an output scale
/// the result stays real.
Values quantized_gemm(NodeImport& node) {
  Gemm op;
  node.attributes("alpha", op.alpha);
  node.attributes("transA", op.trans_a);
  node.attributes("transB", op.trans_b);
  op.beta = op.alpha;
  Values inputs{dequantized(node, 0), dequantized(node, 3, op.trans_b ? 0 : 1)};
  if (Value* bias = node.optional_input(6)) {
    Value* scale = add_named(node, "Mul", {node.input(1), node.input(4)});
    inputs.push_back(add_named(node, "Mul", {cast(node, bias, ElementType::F32), scale}));
  }
  Value* product = node.add(op, inputs);
  return node.optional_input(7) != nullptr ? quantized(node, product, 7) : Values{product};
}

Values matmul_integer_to_float(NodeImport& node) {
  Value* result = integer_product(node, {node.input(0), node.input(2), node.optional_input(4)},
                                  {node.input(1), node.input(3), node.optional_input(5)});
  if (Value* bias = node.optional_input(6))
    result = plus(node, result, cast(node, bias, ElementType::F32));
  return {cast(node, result, node.input(2)->type.element)};
}

Values dynamic_quantize_matmul(NodeImport& node) {
  const Values a = node.add_node(DynamicQuantizeLinear{}, {node.input(0)}, 3);
  node.inputs = {a[0],
                 node.input(1),
                 a[1],
                 node.input(2),
                 a[2],
                 node.optional_input(3),
                 node.optional_input(4)};
  return matmul_integer_to_float(node);
}

/// The codes are [directions, inputs, gates], with a scale for each direction or each gate too.
Value* lstm_weights(NodeImport& node, std::size_t slot, std::size_t scale_slot) {
  Value* shape = node.constant(Tensor::vector<std::int64_t>({0, 1, -1}));
  const auto parameter = [&](std::size_t at) {
    return add_named(node, "Reshape", {cast(node, node.input(at), ElementType::F32), shape});
  };
  Value* codes = cast(node, node.input(slot), ElementType::F32);
  Value* steps = add_named(node, "Sub", {codes, parameter(scale_slot + 1)});
  return transposed(node, add_named(node, "Mul", {steps, parameter(scale_slot)}), {0, 2, 1});
}

Values dynamic_quantize_lstm(NodeImport& node) {
  constexpr std::size_t kLstmInputs = 8;
  node.note(
      "it runs in f32 on the quantized weights, and does not round its activations to 8 bits");
  Values inputs = node.inputs;
  inputs.resize(kLstmInputs);
  inputs[1] = lstm_weights(node, 1, kLstmInputs);
  inputs[2] = lstm_weights(node, 2, kLstmInputs + 2);
  return import_as(node, "LSTM", inputs);
}

}  // namespace

Translations quantized_operators() {
  return {
      {"com.microsoft.DequantizeLinear", 1, 1, standard_twin},
      {"com.microsoft.DynamicQuantizeLSTM", 1, 1, dynamic_quantize_lstm},
      {"com.microsoft.DynamicQuantizeMatMul", 1, 1, dynamic_quantize_matmul},
      {"com.microsoft.MatMulIntegerToFloat", 1, 1, matmul_integer_to_float},
      {"com.microsoft.QGemm", 1, 1, quantized_gemm},
      {"com.microsoft.QLinearAdd", 1, 1, binary},
      {"com.microsoft.QLinearAveragePool", 1, 1, pool},
      {"com.microsoft.QLinearConcat", 1, 1, concat},
      {"com.microsoft.QLinearGlobalAveragePool", 1, 1, pool},
      {"com.microsoft.QLinearLeakyRelu", 1, 1, unary},
      {"com.microsoft.QLinearMul", 1, 1, binary},
      {"com.microsoft.QLinearSigmoid", 1, 1, unary},
      {"com.microsoft.QLinearSoftmax", 1, 1, softmax},
      {"com.microsoft.QLinearWhere", 1, 1, where},
      {"com.microsoft.QuantizeLinear", 1, 1, standard_twin},
  };
}

}  // namespace ingot::microsoft
