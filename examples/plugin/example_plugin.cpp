// A plugin with two operators: one whose output has its input's shape, and one whose shape depends
// on the data.
#include <ingot/plugin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>

namespace {

const char* check_one_float_input(const IngotPluginCall* call) {
  const bool fits = call->input_count == 1 && call->inputs[0].element == INGOT_PLUGIN_F32;
  return fits ? nullptr : "it takes one f32 input";
}

std::span<const float> elements_of(const IngotPluginTensor& tensor) {
  return {static_cast<const float*>(tensor.data),
          std::accumulate(tensor.shape, tensor.shape + tensor.rank, size_t{1}, std::multiplies())};
}

// com.example.SoftCap: y = limit * tanh(x / limit).

const char* infer_soft_cap(const IngotPluginCall* call) {
  if (const char* fault = check_one_float_input(call)) return fault;
  const IngotPluginAttribute* limit = call->attributes;
  if (call->attribute_count != 1 || std::string_view(limit->name) != "limit" || limit->count != 1 ||
      limit->floats == nullptr || !(limit->floats[0] > 0)) {
    return "it takes one attribute, the positive float 'limit'";
  }
  const IngotPluginTensor& x = call->inputs[0];
  call->output(call, 0, x.element, x.rank, x.shape);
  return nullptr;
}

const char* evaluate_soft_cap(const IngotPluginCall* call) {
  const IngotPluginTensor& x = call->inputs[0];
  auto* y = static_cast<float*>(call->output(call, 0, x.element, x.rank, x.shape));
  if (y == nullptr) return "no output";
  const float limit = call->attributes[0].floats[0];
  std::ranges::transform(elements_of(x), y,
                         [limit](float value) { return limit * std::tanh(value / limit); });
  return nullptr;
}

// com.example.Positives: a vector of the elements above zero.

const char* infer_positives(const IngotPluginCall* call) {
  if (const char* fault = check_one_float_input(call)) return fault;
  if (call->attribute_count != 0) return "it takes no attributes";
  const int64_t size = INGOT_PLUGIN_UNKNOWN;
  call->output(call, 0, INGOT_PLUGIN_F32, 1, &size);
  return nullptr;
}

const char* evaluate_positives(const IngotPluginCall* call) {
  const auto is_positive = [](float value) { return value > 0; };
  const std::span<const float> x = elements_of(call->inputs[0]);
  const int64_t size = std::ranges::count_if(x, is_positive);
  auto* y = static_cast<float*>(call->output(call, 0, INGOT_PLUGIN_F32, 1, &size));
  if (y == nullptr) return "no output";
  std::ranges::copy_if(x, y, is_positive);
  return nullptr;
}

constexpr std::array kOperators{
    IngotPluginOperator{"com.example.SoftCap", infer_soft_cap, evaluate_soft_cap, nullptr},
    IngotPluginOperator{"com.example.Positives", infer_positives, evaluate_positives, nullptr},
};

constexpr IngotPlugin kPlugin{INGOT_PLUGIN_VERSION, kOperators.size(), kOperators.data()};

}  // namespace

const IngotPlugin* ingot_plugin() { return &kPlugin; }
