#include "apps/ingot/commands.h"

#include <CLI/CLI.hpp>
#include <array>

#include "apps/verdicts.h"

namespace ingot::cli {
namespace {

struct ImageFlag {
  const char* name;
  const char* form;
  const char* help;
};

constexpr std::array<ImageFlag, 8> kImageFlags = {{
    {"preprocess", "imagenet", "The usual values for all of these flags"},
    {"resize", "N|HxW", "The size to resize to (default: the input's)"},
    {"fit", "short|stretch|pad", "How a picture of other proportions fits"},
    {"crop", "N|HxW", "Cut this from the centre"},
    {"multiple-of", "N", "Round each side to a multiple of this"},
    {"pixel-scale", "X", "Compute (pixel / X - mean) / std"},
    {"mean", "A,B,C", "In the tensor's channel order"},
    {"std", "A,B,C", "In the tensor's channel order"},
}};

/// Declares the flags of one command.
class Command {
 public:
  Command(CLI::App& program, Flags& flags, const std::string& name, const std::string& purpose,
          const std::string& example)
      : app_(*program.add_subcommand(name, purpose)), flags_(flags) {
    add_examples(app_, {"ingot " + name + " " + example});
  }
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  CLI::App& app() { return app_; }

  CLI::Option* text(const std::string& flag, const std::string& form, std::string& value,
                    const std::string& help) {
    return add_text(app_, flag, form, value, help);
  }

  void number(const std::string& flag, const std::string& form, std::optional<double>& value,
              const std::string& help) {
    app_.add_option_function<double>(
            flag, [&value](double given) { value = given; }, help)
        ->type_name(form);
  }

  void any_model() { text("model", "", flags_.model, "An .onnx or .ingot file")->required(); }

  void compilation() {
    text("model", "", flags_.model, "The .onnx file")->required();
    text("-o,--output", "OUT", flags_.output, "The .ingot or .onnx file to write")->required();
    app_.add_option_function<int>(
            "--opset", [&opset = flags_.opset](int given) { opset = given; },
            "For .onnx output (default: the source's, at least 17)")
        ->type_name("N");
    report();
    specialization();
    app_.add_flag("--self-test", flags_.self_test, "Store a test for `ingot-run --self-test`");
    text("--self-test-data", "PATH", flags_.self_test_data,
         "The same, with this sample and no generated one");
  }

  void report() {
    text("--report", "FILE.html", flags_.report, "Also write a page about the result");
  }

  void specialization() {
    sizes("Fix");
    add_repeated(app_, "--set", "INPUT=VALUE", flags_.values,
                 "Freeze an input to a number, a list or a .npy");
    add_repeated(app_, "--keep-input", "NAME", flags_.kept_inputs,
                 "Keep an input that has an initializer");
    add_repeated(app_, "--disable", "PASS,...", flags_.disabled, "Skip passes: see `ingot ops`");
    app_.get_option("--disable")->delimiter(',');
  }

  void sizes(const std::string& verb) {
    add_repeated(app_, "--shape", "NAME=1x3x224x224", flags_.shapes, verb + " an input's shape");
    add_repeated(app_, "--dim", "NAME=N", flags_.dims, verb + " a dynamic dimension's size");
  }

  CLI::Option* data(const std::string& help) {
    CLI::Option* option = text("--data", "PATH", flags_.data, help);
    add_repeated(app_, "--state", "OUTPUT=INPUT", flags_.state,
                 "Feed an output back with the next sample");
    return option;
  }

  void data_or_generated() {
    data("Samples (default: generated inputs)");
    sizes("Without data, choose");
  }

  void range_method() {
    text("--method", "NAME", flags_.quantize.method,
         "mse (default), minmax, percentile or entropy");
    number("--percentile", "P", flags_.quantize.percentile, "For that method (default: 99.999)");
  }

  /// Puts the flags that `declare` adds under a heading.
  void group(const std::string& heading, const std::function<void()>& declare) {
    const std::string usual = app_.option_defaults()->get_group();
    app_.option_defaults()->group(heading);
    declare();
    app_.option_defaults()->group(usual);
  }

  void images() {
    for (const ImageFlag& flag : kImageFlags) {
      const auto store = [&images = flags_.images, flag](const std::string& value) {
        images[flag.name] = value;
      };
      app_.add_option_function<std::string>(std::string("--") + flag.name, store, flag.help)
          ->type_name(flag.form)
          ->group("IMAGES");
    }
    const auto store_bgr = [&images = flags_.images](std::int64_t count) {
      images["bgr"] = count > 0 ? "true" : "false";
    };
    app_.add_flag_function("--bgr", store_bgr, "Blue comes first")->group("IMAGES");
  }

  void images_and_common() {
    flags_.common.add_to(app_);
    images();
  }

 private:
  CLI::App& app_;
  Flags& flags_;
};

constexpr const char* kDataHelp = "Samples: .npy, .npz, .pb, or a folder";

void add_optimize(CLI::App& program, Flags& flags) {
  Command command(program, flags, "optimize", "Simplify and fuse an ONNX model",
                  "model.onnx --dim batch=1 -o model.ingot");
  command.compilation();
  command.app().add_flag("--explain", flags.explain, "Also print why rewrites declined");
  CLI::Option* data = command.data("Samples for the check (default: generated inputs)");
  command.app()
      .add_flag("--no-check", flags.no_check, "Skip the comparison with the original")
      ->excludes(data);
  command.images_and_common();
}

void add_quantize(CLI::App& program, Flags& flags) {
  Command command(program, flags, "quantize", "Optimize, calibrate and quantize to int8",
                  "model.onnx --data photos --preprocess imagenet -o int8.ingot");
  CLI::App& app = command.app();
  QuantizeFlags& own = flags.quantize;
  command.compilation();
  command.data(kDataHelp);
  command.group("QUANTIZATION", [&] {
    app.add_option("--profile", own.profiles, "Ranges from `ingot calibrate`; several are merged")
        ->type_name("FILE");
    command.range_method();
    app.add_flag("--static", own.only_static, "Calibrated ranges in every layer");
    app.add_flag("--dynamic", own.only_dynamic, "Ranges found at run time; needs no data");
    command.text("--weights-only", "int8|int4", own.weights_only, "Smaller, but computes in float");
    command.text("--weight-range", "NAME", own.weight_range,
                 "shaped (default), safe, or full for VNNI alone");
    app.add_flag("--per-channel", own.per_channel, "A scale for each channel's weights (default)");
    app.add_flag("--per-tensor", own.per_tensor, "One scale for a layer's weights");
    app.add_flag("--asymmetric", own.asymmetric, "Activations have any zero point (default)");
    app.add_flag("--symmetric", own.symmetric, "Activations have the zero point 128 or 0");
    add_repeated(app, "--exclude", "NODE", own.exclude,
                 "Keep a name, pattern or operator type in float");
    app.add_flag("--fast", own.fast, "Skip error-feedback and float-fallback");
    add_repeated(app, "--skip", "NAME,...", own.skip,
                 "Those two, equalization, smoothing, bias-correction");
    app.get_option("--skip")->delimiter(',');
    app.add_flag("--tune", own.tune, "Keep in float what is faster so on this CPU");
  });
  command.group("BUDGET", [&] {
    add_repeated(app, "--min-sqnr", "[OUTPUT=]DB", own.min_sqnr, "The least SQNR");
    add_repeated(app, "--min-agreement", "[OUTPUT=]F", own.min_agreement,
                 "The least top-1 agreement, from 0 to 1");
    add_repeated(app, "--max-drop", "[OUTPUT=]POINTS", own.max_drop,
                 "The most top-1 accuracy to lose");
    command.text("--labels", "FILE", flags.labels, "The samples' true classes");
  });
  command.images_and_common();
}

void add_calibrate(CLI::App& program, Flags& flags) {
  Command command(program, flags, "calibrate", "Measure the ranges for `quantize --profile`",
                  "model.onnx --data photos --preprocess imagenet -o profile.json");
  command.text("model", "", flags.model, "The .onnx file")->required();
  command.text("-o,--output", "OUT", flags.output, "The .json file to write")->required();
  command.specialization();
  command.data(kDataHelp)->required();
  command.range_method();
  command.images_and_common();
}

void add_verify(CLI::App& program, Flags& flags) {
  Command command(program, flags, "verify", "Compare a model with its original or stored outputs",
                  "model.onnx int8.ingot --data photos --labels labels.tsv");
  command.text("original", "", flags.model, "The .onnx file; with --expect, the model")->required();
  command.text("model", "", flags.second_model, "The .onnx or .ingot file to check");
  command.data_or_generated();
  command.text("--labels", "FILE", flags.labels, "True classes, for both accuracies");
  command.text("--expect", "DIR", flags.expect, "Inputs and outputs in ONNX's test-data layout");
  add_repeated(command.app(), "--threshold", "OUTPUT=T", flags.overlap_thresholds,
               "Also measure the overlap of what lies above T");
  command.app().add_flag("--strict", flags.strict, "Run the original on reference kernels alone");
  command.app().add_flag("--all-isas", flags.all_isas,
                         "Repeat under each instruction set of this CPU");
  command.report();
  command.group("DIAGNOSIS", [&] {
    command.app().add_flag("--per-layer", flags.per_layer, "Each layer's error, worst first");
    command.app().add_flag("--blame", flags.blame, "Find the rewrite or kernel behind a mismatch");
    command.text("--reproducer", "DIR", flags.reproducer,
                 "Where --blame writes (default: MODEL-reproducer)");
  });
  command.group("BOUNDS", [&] { add_thresholds(command.app(), flags.thresholds); });
  command.images_and_common();
}

void add_run(CLI::App& program, Flags& flags) {
  Command command(program, flags, "run", "Run a model and write its outputs",
                  "model.ingot --data inputs.npz -o outputs.npz");
  command.any_model();
  command.data(kDataHelp);
  command.text("-o,--output", "OUT", flags.output, "An .npz file, or a folder for output_K.pb")
      ->required();
  command.images_and_common();
}

void add_bench(CLI::App& program, Flags& flags) {
  constexpr int kMaxRuns = 100'000'000;
  Command command(program, flags, "bench", "Measure latency, load time and memory",
                  "model.ingot --threads 1 --runs 100 --per-node");
  command.any_model();
  command.data_or_generated();
  command.app()
      .add_option("--runs", flags.runs, "Timed runs (default: about a second's worth)")
      ->check(CLI::Range(1, kMaxRuns).description(""))
      ->type_name("N");
  command.app().add_flag("--per-node", flags.per_node, "Also time each node");
  command.images_and_common();
}

void add_inspect(CLI::App& program, Flags& flags) {
  Command command(program, flags, "inspect", "List inputs, outputs, nodes and their kernels",
                  "model.ingot --shape image=1x3x224x224");
  command.any_model();
  command.data_or_generated();
  command.images_and_common();
}

void add_ops(CLI::App& program, Flags& flags) {
  Command command(program, flags, "ops", "Print the supported operators, or check a model's",
                  "model.onnx");
  command.text("model", "", flags.model, "An .onnx file to check");
  flags.common.add_to(command.app());
}

}  // namespace

void add_commands(CLI::App& program, Flags& flags) {
  align_help(program);
  for (const auto add : {add_optimize, add_quantize, add_calibrate, add_verify, add_run, add_bench,
                         add_inspect, add_ops}) {
    add(program, flags);
  }
  program.require_subcommand(0, 1);
  add_examples(program, {"ingot quantize model.onnx --data samples.npz -o int8.ingot",
                         "ingot verify model.onnx int8.ingot --data other-samples.npz"});
}

}  // namespace ingot::cli
