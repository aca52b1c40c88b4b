#include "pipeline/reports/json.h"
#include "pipeline/reports/json_values.h"

namespace ingot {
namespace {

Json with_figures(Json place, const PartFidelity& part) {
  place["sqnr_db"] = part.sqnr_db;
  place["max_abs_error"] = part.max_abs_error;
  return place;
}

Json json_of(const SampleFidelity& sample) {
  return with_figures({{"index", sample.index}, {"name", sample.name}}, sample);
}

Json json_of(const ChannelFidelity& channel) {
  return with_figures({{"index", channel.index}, {"axis", channel.axis}}, channel);
}

Json json_of(const Overlap& overlap) {
  return {{"threshold", overlap.threshold},
          {"original", overlap.in_reference},
          {"model", overlap.in_candidate},
          {"both", overlap.in_both},
          {"iou", or_null(overlap.iou())}};
}

template <class T>
Json object_or_null(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

Json json_of(const InstructionSet& set) { return {{"onednn", set.onednn}, {"vector", set.vector}}; }

Json json_of(const IsaRun& run) {
  return {{"instruction_set", json_of(run.instruction_set)},
          {"passed", run.failures.empty()},
          {"sqnr_db", or_null(run.sqnr_db)},
          {"failures", run.failures}};
}

Json with_breakdown(const OutputVerdict& output) {
  const Fidelity& fidelity = output.fidelity;
  Json drift;
  for (const StepsFidelity& steps : fidelity.drift) {
    drift.push_back(with_figures({{"first_step", steps.first}, {"last_step", steps.last}}, steps));
  }
  Json object = json_of(output);
  object.update({{"max_rel_error", or_null(fidelity.max_rel_error)},
                 {"top5_agreement", or_null(fidelity.top5_agreement)},
                 {"near_zero", fidelity.near_zero},
                 {"worst_sample", object_or_null(fidelity.worst_sample)},
                 {"worst_channel", object_or_null(fidelity.worst_channel)},
                 {"overlap", object_or_null(fidelity.overlap)},
                 {"drift", drift}});
  return object;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const LayerError& layer) {
  return {{"name", layer.name},
          {"op", layer.op},
          {"nodes", layer.nodes},
          {"tensor", layer.tensor},
          {"position", layer.position},
          {"precision", layer.precision},
          {"weights", or_null(layer.weights)},
          {"own_sqnr_db", layer.own_sqnr_db},
          {"accumulated_sqnr_db", layer.accumulated_sqnr_db}};
}

Json json_of(const Reproducer& reproducer) {
  return {{"folder", reproducer.folder.string()},
          {"nodes", reproducer.nodes},
          {"commands", reproducer.commands}};
}

}  // namespace

Json json_of(const Blame& blame) {
  Json nodes = Json::array();
  for (const auto& [name, op] : blame.nodes) nodes.push_back({{"name", name}, {"op", op}});
  return {{"cause", name_of(blame.cause)},
          {"name", text_or_null(blame.name)},
          {"nodes", nodes},
          {"sqnr_db", or_null(blame.sqnr_db)},
          {"sample", text_or_null(blame.sample)},
          {"rounding", blame.is_rounding},
          {"findings", blame.findings},
          {"reproducer", blame.reproducer ? json_of(*blame.reproducer) : Json()}};
}

Json json_of(const Accuracy& accuracy) {
  const auto [low, high] = accuracy.difference_interval();
  return {{"output", accuracy.output},
          {"samples", accuracy.rows},
          {"original", accuracy.original},
          {"model", accuracy.candidate},
          {"lost", accuracy.lost},
          {"gained", accuracy.gained},
          {"difference", accuracy.candidate - accuracy.original},
          {"difference_low", low},
          {"difference_high", high}};
}

std::string json_text(const VerifyOutcome& result) {
  Json object = {{"passed", result.passed()},
                 {"standard", to_string(result.standard)},
                 {"samples", result.samples},
                 {"generated", result.generated},
                 {"generated_inputs", Json::array()},
                 {"failures", result.failures},
                 {"outputs", Json::array()},
                 {"accuracy", object_or_null(result.accuracy)},
                 {"instruction_set", json_of(result.instruction_set)},
                 {"isas", Json::array()}};
  for (const auto& [name, shapes] : result.generated_inputs) {
    object["generated_inputs"].push_back({{"name", name}, {"shapes", shapes}});
  }
  for (const OutputVerdict& output : result.outputs)
    object["outputs"].push_back(with_breakdown(output));
  for (const IsaRun& run : result.isa_runs) object["isas"].push_back(json_of(run));
  const LayerErrors errors = result.diagnosis.layers.value_or(LayerErrors());
  object["layers"] = Json::array();
  for (const LayerError& layer : errors.layers) object["layers"].push_back(json_of(layer));
  object["clipped"] = Json::array();
  for (const auto& [tensor, share] : result.diagnosis.clipped)
    object["clipped"].push_back({{"tensor", tensor}, {"share", share}});
  object["layer_samples"] = errors.samples;
  object["blame"] = object_or_null(result.diagnosis.blame);
  return text_of(object);
}

std::string json_text(const IsaRun& run) { return text_of(json_of(run)); }

IsaRun parse_isa_run(std::string_view json) {
  const Json object = Json::parse(json);
  const Json& set = object.at("instruction_set");
  IsaRun run{{set.at("onednn"), set.at("vector")}};
  if (!object.at("sqnr_db").is_null()) run.sqnr_db = object.at("sqnr_db").get<double>();
  object.at("failures").get_to(run.failures);
  return run;
}

}  // namespace ingot
