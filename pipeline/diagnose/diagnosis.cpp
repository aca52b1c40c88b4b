#include "pipeline/diagnose/diagnosis.h"

#include "base/file_kind.h"
#include "ir/precision.h"
#include "pipeline/data/draws.h"
#include "pipeline/diagnose/blame/culprit.h"
#include "pipeline/diagnose/blame/failing_sample.h"
#include "pipeline/embedded_recipe.h"
#include "pipeline/provenance.h"
#include "pipeline/verify/comparison.h"

namespace ingot {
namespace {

/// The models and samples of a verification, opened once more.
class Examination {
 public:
  Examination(const VerifyRequest& request, const VerifyResult& result, const JobContext& context)
      : request_(request),
        result_(result),
        context_(context),
        original_(with_equal_draws(open_onnx_model(request.original, {context.registry}))),
        candidate_(with_equal_draws(open_model(request.model, {context.registry}))),
        kernels_(request.strict ? KernelChoice::ReferenceOnly : KernelChoice::LibraryOnly) {
    embed_recipe_like(candidate_, original_);
    has_same_ports_ = interface_differences(original_, candidate_).empty();
    if (!has_same_ports_) return;
    adopt_input_sizes(original_.graph, candidate_.graph);
    specialize_like(candidate_, original_);
  }

  /// Where the layers cannot be measured, a note says why, and the verdict still stands.
  std::optional<LayerErrors> measure() {
    try {
      require(result_.failures.empty(), "it needs two models that run on the same samples");
      const SampleSeries list = samples(DataUse::SingleRows);
      return measure_layers(original_, candidate_, list,
                            {.state = request_.data.state,
                             .wanted_sample = worst_sample(list.size),
                             .original_kernels = kernels_},
                            context_);
    } catch (const Error& error) {
      context_.notes(formatted("--per-layer is left out: {}", error.what()));
      return std::nullopt;
    }
  }

  std::vector<Clipping> clipped() {
    return find_clipping(original_, candidate_, samples(DataUse::Statistics), request_.data.state,
                         context_);
  }

  Blame blame() {
    if (is_quantized()) {
      return {.cause = Cause::Quantization,
              .findings = {"--blame is for float models, since a quantized one differs by design",
                           "--per-layer shows which layers lose the most; to rule out a faulty "
                           "rewrite, verify what `ingot optimize` makes of the original"}};
    }
    if (!has_same_ports_) {
      return {.cause = Cause::OtherModel,
              .findings = {"the model has other inputs or outputs, so it is not what this Ingot "
                           "makes of the original"}};
    }
    if (result_.all_failures().empty()) return nothing_to_blame();
    const Sample sample =
        find_failing_sample(original_, candidate_, samples(DataUse::Statistics),
                            {request_.data.state, request_.thresholds, kernels_}, context_);
    return find_culprit({original_,
                         candidate_,
                         route(),
                         sample,
                         {request_.thresholds, request_.strict},
                         reproducer_folder(request_.diagnosis.reproducer, request_.model)},
                        context_);
  }

 private:
  /// Valid until the next call.
  SampleSeries samples(DataUse use) {
    if (result_.generated) return list_of(result_.generated_samples);
    return list_of(
        data_.emplace(request_.data, candidate_, use, [](const std::string&) {}, &original_.graph));
  }

  /// Its place in a list of so many runs, which the verdict counted row by row.
  std::optional<std::size_t> worst_sample(std::size_t runs) const {
    std::optional<SampleFidelity> worst;
    for (const OutputVerdict& output : result_.outputs) {
      const std::optional<SampleFidelity>& sample = output.fidelity.worst_sample;
      if (sample && (!worst || sample->sqnr_db < worst->sqnr_db)) worst = sample;
    }
    if (!worst) return std::nullopt;
    return worst->index * runs / result_.samples;
  }

  bool is_quantized() const {
    return has_recorded_quantization(candidate_) ||
           (has_quantized_layer(candidate_.graph) && !has_quantized_layer(original_.graph));
  }

  Blame nothing_to_blame() const {
    if (result_.passed()) return {.findings = {"the model passed, so there is nothing to blame"}};
    return {.cause = Cause::Unknown,
            .findings = {"the model fails only under another instruction set; set "
                         "ONEDNN_MAX_CPU_ISA to its name to blame it there"}};
  }

  Route route() const {
    const bool is_ingot = is_ingot_file(request_.model);
    Route route{is_ingot ? Route::End::Ingot : Route::End::Onnx,
                {recorded_disabled_passes(candidate_), context_.pass_wrapper}};
    if (!is_ingot) route.passes.disabled.emplace(kWidenHalfPass);
    return route;
  }

  const VerifyRequest& request_;
  const VerifyResult& result_;
  const JobContext& context_;
  Model original_;
  Model candidate_;
  KernelChoice kernels_;
  bool has_same_ports_ = false;
  std::optional<Dataset> data_;
};

}  // namespace

std::optional<Blame> blame_failed_check(const OptimizeRequest& request, const Compiled& compiled,
                                        const JobContext& context) {
  const std::optional<Sample>& sample = compiled.result.check.failed_sample;
  if (!sample) return std::nullopt;
  const Route route{writes_onnx(request) ? Route::End::Onnx : Route::End::Ingot,
                    passes_of(request, context)};
  return find_culprit({*compiled.original, compiled.model, route, *sample}, context);
}

void check_diagnosis_request(const VerifyRequest& request) {
  const DiagnosisRequest& asked = request.diagnosis;
  require(!request.original.empty() || !(asked.per_layer || asked.blame),
          "--per-layer and --blame need the original model, so they do not go with --expect");
  require(asked.blame || asked.reproducer.empty(), "--reproducer goes with --blame");
  if (asked.blame) reproducer_folder(asked.reproducer, request.model);
}

Diagnosis diagnose(const VerifyRequest& request, const VerifyResult& result,
                   const JobContext& context) {
  const DiagnosisRequest& asked = request.diagnosis;
  Diagnosis diagnosis;
  const bool may_clip = result.has_ranges && !result.generated && !result.outputs.empty();
  if (!asked.per_layer && !asked.blame && !may_clip) return diagnosis;
  Examination examination(request, result, context);
  if (may_clip) diagnosis.clipped = examination.clipped();
  if (asked.per_layer) diagnosis.layers = examination.measure();
  if (asked.blame) diagnosis.blame = examination.blame();
  return diagnosis;
}

}  // namespace ingot
