#include "pipeline/reports/json.h"
#include "pipeline/reports/json_values.h"

namespace ingot {
namespace {

Json json_of(double figure) { return figure; }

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
          {"iou", overlap.iou() ? Json(*overlap.iou()) : Json()}};
}

template <class T>
Json or_null(const std::optional<T>& value) {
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
                 {"worst_sample", or_null(fidelity.worst_sample)},
                 {"worst_channel", or_null(fidelity.worst_channel)},
                 {"overlap", or_null(fidelity.overlap)},
                 {"drift", drift}});
  return object;
}

}  // namespace

Json json_of(const OutputVerdict& output) {
  const Fidelity& fidelity = output.fidelity;
  const auto measured = [&](double figure) { return fidelity.finite > 0 ? Json(figure) : Json(); };
  return {{"name", output.name},
          {"passed", output.failures.empty()},
          {"max_abs_error", measured(fidelity.max_abs_error)},
          {"sqnr_db", measured(fidelity.sqnr_db)},
          {"cosine", measured(fidelity.cosine)},
          {"top1_agreement", or_null(fidelity.agreement())},
          {"nan_mismatches", fidelity.nan_mismatches},
          {"infinity_mismatches", fidelity.infinity_mismatches},
          {"failures", output.failures}};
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

std::string json_text(const VerifyResult& result) {
  Json object = {{"passed", result.passed()},
                 {"standard", to_string(result.standard)},
                 {"samples", result.samples},
                 {"generated", result.generated},
                 {"generated_inputs", Json::array()},
                 {"failures", result.failures},
                 {"outputs", Json::array()},
                 {"accuracy", result.accuracy ? json_of(*result.accuracy) : Json()},
                 {"instruction_set", json_of(result.instruction_set)},
                 {"isas", Json::array()}};
  for (const auto& [name, shapes] : result.generated_inputs) {
    object["generated_inputs"].push_back({{"name", name}, {"shapes", shapes}});
  }
  for (const OutputVerdict& output : result.outputs)
    object["outputs"].push_back(with_breakdown(output));
  for (const IsaRun& run : result.isa_runs) object["isas"].push_back(json_of(run));
  object.update(json_of(result.diagnosis));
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
