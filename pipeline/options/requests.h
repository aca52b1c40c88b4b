// What each job is asked to do. A field that calls `option` is a flag of the command, a keyword in
// Python and a line of docs/options.md: see base/options.h.
#pragma once

#include "base/files.h"
#include "compare/judge.h"
#include "importer/samples/data_source.h"
#include "importer/samples/image_recipe.h"
#include "ir/graph.h"
#include "passes/quantize/options.h"
#include "pipeline/options/values.h"

namespace ingot {

using Path = std::filesystem::path;

inline constexpr OptionExtras kRequired{.is_required = true};

struct DataOptions {
  DataSource source = option(source, "--data", "PATH",
                             "Samples: arrays, pictures, sound or a table, or a folder of them");
  /// These go on top of the recipe that the model stores.
  ImageOptions images;
  std::int64_t frame = option(frame, "--frame", "N", "Cut sound into frames of N samples",
                              {.range = {{1, 1'000'000'000}}});
  StateLinks state =
      option(state, "--state", "OUTPUT=INPUT", "Feed an output back with the next sample");
};

/// What the user says of the outputs' meaning.
struct OutputKinds {
  std::map<std::string, OutputKind> given = option(
      given, "--kind", "OUTPUT=KIND",
      "Judge it as values, classes, detections, embedding, ranking, signal, state or ignore");
};

/// A model that is compiled keeps these sizes. Other jobs give them to generated inputs.
struct InputSizes {
  std::map<std::string, Extents> shapes =
      option(shapes, "--shape", "NAME=1x3x224x224", "Give an input this shape");
  std::map<std::string, std::int64_t> dims =
      option(dims, "--dim", "LABEL=N", "Give the dynamic dimensions with this label a size");

  bool empty() const { return shapes.empty() && dims.empty(); }
};

/// How an ONNX model goes through the passes.
struct PassRequest {
  InputSizes sizes;
  std::map<std::string, Tensor> values =
      option(values, "--set", "INPUT=VALUE", "Freeze an input to a number, a list or a .npy file");
  std::vector<std::string> kept_inputs = option(
      kept_inputs, "--keep-input", "NAME", "Do not freeze this input, which has an initializer");
  bool skip_padding = option(skip_padding, "--skip-padding", "",
                             "Give zeros for masked tokens, which then cost no time");
  std::set<std::string, std::less<>> disabled =
      option(disabled, "--disable", "PASS,...", "Skip these passes, which `ingot ops` lists");
};

/// What `optimize` and `quantize` share.
struct CompileRequest {
  Path model = option(model, "model", "", "The .onnx file", kRequired);
  Path output =
      option(output, "-o,--output", "OUT", "The .ingot or .onnx file to write", kRequired);
  DataOptions data;
  PassRequest passes;
  OutputKinds kinds;
  std::optional<std::int64_t> opset =
      option(opset, "--opset", "N", "Of .onnx output (default: the source's, at least 17)");
  Path report = option(report, "--report", "FILE.html", "Also write a page about the result");
  bool embed_preprocess =
      option(embed_preprocess, "--embed-preprocess", "",
             "Put the picture recipe into the model, which then takes uint8 frames");
  bool self_test = option(self_test, "--self-test", "", "Store a test for `ingot-run --self-test`");
  DataSource self_test_data = option(self_test_data, "--self-test-data", "PATH",
                                     "Store that test with the first sample of this data");
  bool explain = option(explain, "--explain", "", "Also print what each pass changed or declined",
                        {.is_keyword = false});

  bool has_self_test() const { return self_test || !self_test_data.empty(); }
};

struct OptimizeRequest : CompileRequest {
  bool no_check = option(no_check, "--no-check", "", "Skip the comparison with the original");
};

inline constexpr OptionExtras kQuantizationGroup{"QUANTIZATION"};
inline constexpr OptionExtras kBudgetGroup{"BUDGET"};

/// By default the first profile's, or RangeRule's.
struct RangeOptions {
  std::optional<RangeMethod> method =
      option(method, "--method", "NAME",
             "Find ranges by mse (default), minmax, percentile or entropy", kQuantizationGroup);
  std::optional<double> percentile =
      option(percentile, "--percentile", "P", "Find ranges by this percentile (default: 99.999)",
             kQuantizationGroup);
};

enum class WeightWidth { Int8, Int4 };

constexpr auto names_of(WeightWidth /*weights*/) {
  return std::to_array<std::string_view>({"int8", "int4"});
}

enum class Precision { Int8, Int16, Bf16 };

constexpr auto names_of(Precision /*precision*/) {
  return std::to_array<std::string_view>({"int8", "int16", "bf16"});
}

struct QuantizeRequest : CompileRequest {
  Precision precision = option(precision, "--precision", "NAME",
                               "Compute in int8 (default), or in int16 or bf16, which need no data",
                               kQuantizationGroup, Precision::Int8);
  /// Static ranges need samples or profiles. With both, the profiles give the ranges.
  std::vector<Path> profiles =
      option(profiles, "--profile", "FILE", "Ranges from `ingot calibrate`; several are merged",
             {.group = kQuantizationGroup.group, .takes_several = true});
  RangeOptions ranges;
  bool only_static = option(only_static, "--static", "", "Give every layer a calibrated range",
                            kQuantizationGroup);
  bool only_dynamic = option(only_dynamic, "--dynamic", "",
                             "Find every range at run time; needs no data", kQuantizationGroup);
  std::optional<WeightWidth> weights_only =
      option(weights_only, "--weights-only", "int8|int4",
             "Shrink the weights, and keep activations as floats", kQuantizationGroup);
  WeightRange weight_range = option(weight_range, "--weight-range", "NAME",
                                    "shaped (default), safe, or full for CPUs with VNNI",
                                    kQuantizationGroup, WeightRange::Shaped);
  std::optional<bool> per_channel =
      option(per_channel, "--per-channel", "", "Scale each channel's weights apart (default)",
             kQuantizationGroup);
  bool per_tensor = option(per_tensor, "--per-tensor", "", "Give a layer's weights one scale",
                           kQuantizationGroup);
  std::optional<bool> asymmetric =
      option(asymmetric, "--asymmetric", "", "Let activations have any zero point (default)",
             kQuantizationGroup);
  bool symmetric = option(symmetric, "--symmetric", "", "Give activations the zero point 128 or 0",
                          kQuantizationGroup);
  std::vector<std::string> exclude =
      option(exclude, "--exclude", "NODE,...", "Keep nodes in float, by name, pattern or operator",
             kQuantizationGroup);
  std::set<Recovery> skipped =
      option(skipped, "--skip", "NAME,...",
             "Turn off equalization, smoothing, bias-correction, error-feedback or float-fallback",
             kQuantizationGroup);
  bool fast =
      option(fast, "--fast", "", "Turn off error-feedback and float-fallback", kQuantizationGroup);
  bool tune = option(tune, "--tune", "",
                     "Time the layers on this CPU, and keep in float those that are slower in int8",
                     kQuantizationGroup);

  OutputLimits min_sqnr =
      option(min_sqnr, "--min-sqnr", "[OUTPUT=]DB", "The least SQNR", kBudgetGroup);
  OutputLimits min_agreement = option(min_agreement, "--min-agreement", "[OUTPUT=]F",
                                      "The least top-1 agreement, from 0 to 1", kBudgetGroup);
  OutputLimits max_drop = option(max_drop, "--max-drop", "[OUTPUT=]POINTS",
                                 "The most top-1 accuracy to lose; needs --labels", kBudgetGroup);
  DataSource labels = option(labels, "--labels", "FILE", "The samples' true classes",
                             {.group = kBudgetGroup.group, .python = "Labels"});
  /// Higher is better, and what it throws ends the job. If it is set, `max_drop` limits it.
  std::function<double(Model)> metric;
};

struct CalibrateRequest {
  Path model = option(model, "model", "", "The .onnx file", kRequired);
  Path output = option(output, "-o,--output", "OUT", "The .json file to write", kRequired);
  DataOptions data;
  PassRequest passes;
  RangeOptions ranges;
};

struct DiagnosisRequest {
  static constexpr OptionExtras kGroup{"DIAGNOSIS"};

  bool per_layer =
      option(per_layer, "--per-layer", "", "List each layer's error, worst first", kGroup);
  bool blame = option(blame, "--blame", "", "Find the rewrite or kernel behind a mismatch", kGroup);
  Path reproducer = option(reproducer, "--reproducer", "DIR",
                           "Where --blame writes (default: MODEL-reproducer)", kGroup);
};

struct VerifyRequest {
  /// If this is empty, the reference is the `output_K.pb` files among the data.
  Path original =
      option(original, "original", "", "The .onnx file; with --expect, the model", kRequired);
  Path model = option(model, "model", "", "The .onnx or .ingot file to check");
  DataOptions data;
  InputSizes sizes;
  DataSource labels =
      option(labels, "--labels", "FILE", "The samples' true classes, for both accuracies",
             {.python = "Labels"});
  Path expect = option(expect, "--expect", "DIR", "Inputs and outputs in ONNX's test-data layout");
  std::map<std::string, double> overlap_thresholds =
      option(overlap_thresholds, "--threshold", "OUTPUT=T",
             "Count boxes from this score, or measure the overlap of what lies above T");
  bool strict = option(strict, "--strict", "", "Run the original on reference kernels alone");
  bool all_isas =
      option(all_isas, "--all-isas", "", "Repeat under each instruction set of this CPU");
  Path report = option(report, "--report", "FILE.html", "Also write a page about the result");
  DiagnosisRequest diagnosis;
  Thresholds thresholds;
  OutputKinds kinds;
};

struct RunRequest {
  Path model = option(model, "model", "", "An .onnx or .ingot file", kRequired);
  /// May be empty for a model that needs no input.
  DataOptions data;
  Path output =
      option(output, "-o,--output", "OUT", "An .npz file, or a folder for output_K.pb", kRequired);
};

struct InspectRequest {
  Path model = option(model, "model", "", "An .onnx or .ingot file", kRequired);
  DataOptions data;
  InputSizes sizes;
};

struct BenchRequest : InspectRequest {
  std::size_t runs = option(runs, "--runs", "N", "Timed runs (default: about a second's worth)",
                            {.range = {{1, 100'000'000}}});
  std::size_t streams =
      option(streams, "--streams", "N", "Serve from N sessions at once, which share the model",
             {.range = {{1, 1024}}});
  bool per_node = option(per_node, "--per-node", "", "Also time each node");
  std::size_t prompt = option(prompt, "--prompt", "N", "Time a decoder on a prompt of N tokens",
                              {.range = {{1, 10'000'000}}});
  std::size_t steps = option(steps, "--steps", "N", "Then time N steps of one token each",
                             {.range = {{1, 10'000'000}}});
};

struct OpsRequest {
  Path model = option(model, "model", "", "An .onnx file to check");
};

/// Python's `Session`.
struct LoadRequest {
  Path model = option(model, "model", "", "An .onnx or .ingot file");
  PassRequest passes;
  bool optimize =
      option(optimize, "--optimize", "", "Put an ONNX model through the passes", {}, true);
  bool in_place = option(in_place, "--in-place", "", "Map an .ingot file, and do not read it");
  /// The content of a file, in place of the path. It may go once the model is made.
  std::optional<SharedBytes> bytes;
};

}  // namespace ingot
