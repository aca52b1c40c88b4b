#include "pipeline/reports/json.h"

#include "pipeline/reports/json_values.h"

namespace ingot {
namespace {

using ingot::json_of;

Json json_of(const PortSummary& port) {
  return {{"name", port.name}, {"type", port.type}, {"shape", or_null(port.shape)}};
}

Json json_of(const PassRecord& pass) {
  return {{"name", pass.name}, {"changes", pass.changes}, {"declined", pass.declined}};
}

Json json_of(const ModelSize& size) { return {{"bytes", size.bytes}, {"nodes", size.nodes}}; }

Json json_of(const LayerPlan& layer) {
  return {{"name", layer.name},
          {"op", layer.op},
          {"arithmetic", name_of(layer.arithmetic)},
          {"multiply_add_share", layer.work_share},
          {"pairs_in_run", layer.is_int8() ? Json(layer.pairs_in_run) : Json()},
          {"reason", layer.reason.empty() ? Json() : Json(layer.reason)}};
}

Json json_of(const MetricScores& scores) {
  return {{"original", scores.original}, {"model", scores.candidate}};
}

Json json_of(const OutputScore& output) {
  Json object = json_of(output.verdict);
  object["accuracy"] = output.accuracy ? json_of(*output.accuracy) : Json();
  return object;
}

Json json_of(const NodeSummary& node) {
  return {{"name", node.name},           {"op", node.op},
          {"precision", node.precision}, {"weights", or_null(node.weights)},
          {"kernel", node.kernel},       {"origins", node.origins},
          {"depth", node.depth}};
}

Json json_of(const NodeTime& time) {
  Json node = json_of(time.node);
  node["time_ms"] = time.time_ms;
  return node;
}

Json json_of(const OperatorSupport& op) {
  std::vector<std::string> types;
  for (const ElementType type : op.types) types.push_back(to_string(type));
  return {{"name", op.name},
          {"opsets", op.first_opset > 0 ? Json{op.first_opset, op.last_opset} : Json()},
          {"inputs", op.inputs},
          {"outputs", op.outputs},
          {"types", types},
          {"kernels", op.kernels},
          {"int8", op.int8},
          {"limits", op.limits}};
}

Json json_of(const PassDescription& pass) {
  return {{"stage", pass.stage}, {"name", pass.name}, {"summary", pass.summary}};
}

Json json_of(const Obstacle& obstacle) {
  return {{"name", obstacle.node}, {"op", obstacle.op}, {"reason", obstacle.reason}};
}

template <class T>
Json array_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const SelfTestSummary& test) {
  return {{"passed", test.result.passed()},
          {"model_hash", test.model_hash},
          {"sample", or_null(test.sample)}};
}

Json json_of(const OptimizeResult& result) {
  return {{"before", json_of(result.before)},
          {"after", json_of(result.after)},
          {"frozen_inputs", result.frozen_inputs},
          {"passes", array_of(result.passes)},
          {"self_test", result.self_test ? json_of(*result.self_test) : Json()}};
}

}  // namespace

std::string json_text(const OptimizeOutcome& result) {
  const CheckResult& check = result.check;
  Json object = json_of(result);
  object["written"] = result.is_written();
  object["check"] = {
      {"status", name_of(check.status)}, {"samples", check.samples}, {"findings", check.findings}};
  object["blame"] = result.blame ? json_of(*result.blame) : Json();
  return text_of(object);
}

std::string json_text(const QuantizeResult& result) {
  std::vector<LayerPlan> float_layers = result.plan.layers;
  std::erase_if(float_layers, std::mem_fn(&LayerPlan::is_quantized));
  const bool has_ranges = result.options.needs_ranges();
  Json object = result.optimize ? json_of(*result.optimize) : Json::object();
  object.update({{"passed", result.failures.empty()},
                 {"mode", name_of(result.options.mode)},
                 {"method", has_ranges ? Json(name_of(result.options.ranges.method)) : Json()},
                 {"int8_layers", std::ranges::count_if(result.plan.layers, &LayerPlan::is_int8)},
                 {"int8_share", result.plan.int8_share()},
                 {"quantized_share", result.plan.fast_share()},
                 {"layers", array_of(result.plan.layers)},
                 {"float_layers", array_of(float_layers)},
                 {"calibration_samples", result.calibration_samples},
                 {"compared_on", name_of(result.compared_on)},
                 {"compared_samples", result.scores.rows},
                 {"outputs", array_of(result.scores.outputs)},
                 {"metric", result.metric ? json_of(*result.metric) : Json()},
                 {"time_ms", result.timing ? Json(result.timing->model_ms) : Json()},
                 {"int8_time_share", result.timing ? Json(result.timing->int8_share) : Json()},
                 {"fp32_time_ms", result.timing ? Json(result.timing->float_ms) : Json()},
                 {"failures", result.failures},
                 {"warnings", result.warnings}});
  return text_of(object);
}

std::string json_text(const CalibrateResult& result) {
  return text_of(
      {{"samples", result.samples}, {"tensors", result.tensors}, {"unreached", result.unreached}});
}

std::string json_text(const RunResult& result) {
  return text_of({{"runs", result.runs}, {"outputs", array_of(result.outputs)}});
}

std::string json_text(const BenchResult& result) {
  const Latency& latency = result.latency_ms;
  Json throughput;
  if (const std::optional<Throughput>& it = result.throughput)
    throughput = {{"streams", it->streams}, {"requests_per_second", it->requests_per_second}};
  Json decoding;
  if (const std::optional<Decoding>& it = result.decoding) {
    decoding = {
        {"prompt_tokens", it->prompt_tokens}, {"prompt_ms", it->prompt_ms}, {"steps", it->steps}};
  }
  return text_of({{"inputs", array_of(result.inputs)},
                  {"threads", result.threads},
                  {"runs", result.runs},
                  {"latency_ms",
                   {{"median", latency.median},
                    {"min", latency.min},
                    {"p90", latency.p90},
                    {"p99", latency.p99}}},
                  {"decoding", decoding},
                  {"throughput", throughput},
                  {"load_ms", result.load_ms},
                  {"first_run_ms", result.first_run_ms},
                  {"peak_memory_bytes", result.peak_memory_bytes},
                  {"arena_bytes", result.arena_bytes},
                  {"nodes", array_of(result.nodes)}});
}

std::string json_text(const InspectResult& result) {
  return text_of({{"inputs", array_of(result.inputs)},
                  {"outputs", array_of(result.outputs)},
                  {"nodes", array_of(result.nodes)},
                  {"uses_onednn", result.onednn_nodes() > 0},
                  {"has_onednn", result.has_onednn},
                  {"metadata", result.metadata}});
}

std::string json_text(const SupportReport& report) {
  return text_of({{"ingot_version", report.ingot_version},
                  {"onednn_version", report.onednn_version},
                  {"operators", array_of(report.operators)},
                  {"passes", array_of(report.passes)},
                  {"fused_nodes", array_of(report.fused_nodes)},
                  {"unsupported", report.unsupported}});
}

std::string json_text(const Coverage& coverage) {
  return text_of({{"supported", coverage.obstacles.empty()},
                  {"operators", coverage.operators},
                  {"unsupported", array_of(coverage.obstacles)},
                  {"partly_checked", coverage.partly_checked}});
}

}  // namespace ingot
