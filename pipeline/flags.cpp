#include "pipeline/flags.h"

#include <charconv>
#include <utility>

#include "ir/settings.h"
#include "pipeline/data/values.h"
#include "pipeline/quantize/choices.h"

namespace ingot {
namespace {

template <class T>
std::map<std::string, T> parse_settings(std::string_view flag,
                                        const std::vector<std::string>& arguments,
                                        T (*parse)(std::string_view)) {
  std::map<std::string, T> settings;
  for (const auto& [name, text] : split_settings(flag, arguments)) {
    settings[name] = with_context([&] { return formatted("{} {}", flag, printable(name)); },
                                  [&] { return parse(text); });
  }
  return settings;
}

InputSizes sizes_of(const JobFlags& flags) {
  return {parse_settings("--shape", flags.shapes, parse_extents),
          parse_settings("--dim", flags.dims, parse_size)};
}

DataOptions data_of(const JobFlags& flags) {
  return {flags.data, flags.images, split_pairs("--state", flags.state)};
}

std::optional<SelfTestRequest> self_test_of(const JobFlags& flags) {
  if (!flags.self_test && flags.self_test_data.empty()) return std::nullopt;
  return SelfTestRequest{{flags.self_test_data, flags.images, data_of(flags).state}};
}

/// Each is VALUE or OUTPUT=VALUE, where the output's name may hold "=" too.
OutputLimits limits_of(std::string_view flag, const std::vector<std::string>& arguments) {
  OutputLimits limits;
  for (const std::string& argument : arguments) {
    const std::size_t sign = argument.rfind('=');
    const char* end = argument.data() + argument.size();
    double value = 0;
    const auto parsed =
        std::from_chars(argument.data() + (sign == std::string::npos ? 0 : sign + 1), end, value);
    require(parsed.ec == std::errc() && parsed.ptr == end,
            "{} takes a number or OUTPUT=NUMBER, but got {}", flag, quote(argument));
    const bool is_new = sign == std::string::npos
                            ? !std::exchange(limits.all, value)
                            : limits.by_output.emplace(argument.substr(0, sign), value).second;
    require(is_new, "{} {} repeats an earlier limit", flag, quote(argument));
  }
  return limits;
}

std::optional<RangeMethod> method_of(const QuantizeFlags& flags) {
  if (flags.method.empty())
    return flags.percentile ? std::optional(RangeMethod::Percentile) : std::nullopt;
  const auto method = choice<RangeMethod>("--method", flags.method);
  require(!flags.percentile || method == RangeMethod::Percentile,
          "--percentile goes with --method percentile");
  return method;
}

QuantizeOptions options_of(const QuantizeFlags& flags) {
  require(
      std::ranges::count(
          std::array{flags.only_static, flags.only_dynamic, !flags.weights_only.empty()}, true) < 2,
      "choose one of --static, --dynamic and --weights-only");
  require(!flags.per_channel || !flags.per_tensor, "choose one of --per-channel and --per-tensor");
  require(!flags.asymmetric || !flags.symmetric, "choose one of --asymmetric and --symmetric");
  QuantizeOptions options{.per_channel = !flags.per_tensor, .symmetric = flags.symmetric};
  if (flags.only_static) options.mode = QuantizeMode::Static;
  if (flags.only_dynamic) options.mode = QuantizeMode::Dynamic;
  if (!flags.weights_only.empty()) {
    require(flags.weights_only == "int8" || flags.weights_only == "int4",
            "--weights-only must be int8 or int4, but is {}", quote(flags.weights_only));
    options.mode =
        flags.weights_only == "int8" ? QuantizeMode::WeightsInt8 : QuantizeMode::WeightsInt4;
  }
  require(options.per_channel || options.mode != QuantizeMode::WeightsInt4,
          "int4 weights have a scale for each block, so --per-tensor does not go with them");
  if (!flags.weight_range.empty())
    options.weight_range = choice<WeightRange>("--weight-range", flags.weight_range);
  for (const std::string& name : flags.skip)
    options.skipped.insert(choice<Recovery>("--skip", name));
  if (flags.fast) options.skipped.insert({Recovery::ErrorFeedback, Recovery::FloatFallback});
  return options;
}

}  // namespace

OptimizeRequest optimize_request(const JobFlags& flags) {
  const InputSizes sizes = sizes_of(flags);
  std::map<std::string, Tensor> values = parse_settings("--set", flags.values, parse_value);
  values.insert(flags.tensors.begin(), flags.tensors.end());
  return {.model = flags.model,
          .output = flags.output,
          .specialization = {sizes.shapes,
                             sizes.dims,
                             values,
                             {flags.kept_inputs.begin(), flags.kept_inputs.end()}},
          .passes = {{flags.disabled.begin(), flags.disabled.end()}},
          .image_flags = flags.images,
          .opset = flags.opset,
          .check = !flags.no_check,
          .check_data = flags.data,
          .check_state = data_of(flags).state,
          .report = flags.report,
          .self_test = self_test_of(flags)};
}

QuantizeRequest quantize_request(const JobFlags& flags) {
  const QuantizeFlags& own = flags.quantize;
  return {.optimize = optimize_request(flags),
          .data = flags.data,
          .profiles = {own.profiles.begin(), own.profiles.end()},
          .state = data_of(flags).state,
          .labels = flags.labels,
          .options = options_of(own),
          .method = method_of(own),
          .percentile = own.percentile,
          .exclude = own.exclude,
          .budget = {limits_of("--min-sqnr", own.min_sqnr),
                     limits_of("--min-agreement", own.min_agreement),
                     limits_of("--max-drop", own.max_drop)},
          .tune = own.tune};
}

CalibrateRequest calibrate_request(const JobFlags& flags) {
  const RangeRule usual;
  return {optimize_request(flags),
          flags.data,
          data_of(flags).state,
          {method_of(flags.quantize).value_or(usual.method),
           flags.quantize.percentile.value_or(usual.percentile)}};
}

VerifyRequest verify_request(const JobFlags& flags) {
  VerifyRequest request{flags.model,     flags.second_model, data_of(flags),
                        sizes_of(flags), flags.labels,       flags.thresholds};
  const OutputLimits overlaps = limits_of("--threshold", flags.overlap_thresholds);
  require(!overlaps.all, "--threshold takes OUTPUT=T, with the name of an output");
  request.overlap_thresholds = overlaps.by_output;
  request.strict = flags.strict;
  request.diagnosis = {flags.per_layer, flags.blame, flags.reproducer};
  request.report = flags.report;
  require(flags.expect.empty() != flags.second_model.empty(),
          "verify takes the original and the model, or one model and --expect DIR");
  if (!flags.expect.empty()) {
    require(flags.data.empty(), "--expect DIR holds the inputs too, so it does not go with --data");
    request.model = std::exchange(request.original, {});
    request.data.path = flags.expect;
  }
  return request;
}

RunRequest run_request(const JobFlags& flags) {
  return {flags.model, data_of(flags), flags.output};
}

BenchRequest bench_request(const JobFlags& flags) {
  return {flags.model, data_of(flags), sizes_of(flags), flags.runs, flags.per_node};
}

InspectRequest inspect_request(const JobFlags& flags) {
  return {flags.model, data_of(flags), sizes_of(flags)};
}

}  // namespace ingot
