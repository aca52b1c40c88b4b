#include <cmath>

#include "pipeline/provenance.h"
#include "pipeline/quantize/quantize.h"
#include "tests/fuzz/targets/onnx_text.h"
#include "tests/fuzz/targets/targets.h"

namespace ingot::fuzz {
namespace {

/// Equalization reads the channels of `a`, and smoothing those of `n`.
constexpr const char* kModelText = R"(
  <ir_version: 10, opset_import: ["" : 21]>
  profiled (float[batch, 4, 4, 4] x) => (float[batch, 4, 4, 4] y) {
    c = Conv(x, first)
    a = Relu(c)
    d = Conv<group = 4>(a, depthwise)
    n = LayerNormalization(d, scale)
    y = MatMul(n, last)
  })";

/// Their magnitudes differ from channel to channel.
void add_weights(onnx::GraphProto& graph, const std::string& name, const Extents& shape) {
  onnx::TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  for (const std::int64_t size : shape) tensor.add_dims(size);
  for (int i = 0; i < element_count(shape); ++i) {
    tensor.add_float_data(std::ldexp(static_cast<float>((i * 5 % 7) - 2), (i / 4) - 3));
  }
}

std::filesystem::path write_model() {
  onnx::ModelProto model = parse_onnx_text(kModelText);
  add_weights(*model.mutable_graph(), "first", {4, 4, 1, 1});
  add_weights(*model.mutable_graph(), "depthwise", {4, 1, 1, 1});
  add_weights(*model.mutable_graph(), "scale", {4});
  add_weights(*model.mutable_graph(), "last", {4, 4});
  return scratch_file("profiled.onnx", model.SerializeAsString());
}

}  // namespace

const std::filesystem::path& profiled_model() {
  static const std::filesystem::path path = write_model();
  return path;
}

void fuzz_profile(const SharedBytes& input, Trial& trial) {
  static const std::string hash = model_hash(profiled_model());
  std::string text(input.text());
  if (const std::size_t at = text.find(kHashPlaceholder); at != std::string::npos) {
    text.replace(at, kHashPlaceholder.size(), hash);
  }
  const std::filesystem::path path = scratch_file("profile.json", text);
  // Given twice, it is merged too.
  QuantizeRequest request{{profiled_model(), scratch_path("quantized.ingot")}};
  request.profiles = {path, path};
  request.only_static = true;
  trial.attempt([&] { quantize_model(request, {.threads = 1}); });
}

}  // namespace ingot::fuzz
