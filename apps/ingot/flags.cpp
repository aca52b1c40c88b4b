#include "apps/ingot/flags.h"

#include <utility>

#include "pipeline/data/values.h"

namespace ingot::cli {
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

InputSizes sizes_of(const Flags& flags) {
  return {parse_settings("--shape", flags.shapes, parse_extents),
          parse_settings("--dim", flags.dims, parse_size)};
}

DataOptions data_of(const Flags& flags) {
  return {flags.data, flags.images, split_pairs("--state", flags.state)};
}

}  // namespace

OptimizeRequest optimize_request(const Flags& flags) {
  const InputSizes sizes = sizes_of(flags);
  return {.model = flags.model,
          .output = flags.output,
          .specialization = {sizes.shapes,
                             sizes.dims,
                             parse_settings("--set", flags.values, parse_value),
                             {flags.kept_inputs.begin(), flags.kept_inputs.end()}},
          .passes = {{flags.disabled.begin(), flags.disabled.end()}},
          .image_flags = flags.images,
          .opset = flags.opset,
          .check = !flags.no_check,
          .check_data = flags.data,
          .check_state = data_of(flags).state};
}

QuantizeRequest quantize_request(const Flags& flags) {
  return {optimize_request(flags), flags.data, data_of(flags).state};
}

VerifyRequest verify_request(const Flags& flags) {
  VerifyRequest request{flags.model,     flags.second_model, data_of(flags),
                        sizes_of(flags), flags.labels,       flags.thresholds};
  require(flags.expect.empty() != flags.second_model.empty(),
          "verify takes the original and the model, or one model and --expect DIR");
  if (!flags.expect.empty()) {
    require(flags.data.empty(), "--expect DIR holds the inputs too, so it does not go with --data");
    request.model = std::exchange(request.original, {});
    request.data.path = flags.expect;
  }
  return request;
}

RunRequest run_request(const Flags& flags) { return {flags.model, data_of(flags), flags.output}; }

BenchRequest bench_request(const Flags& flags) {
  return {flags.model, data_of(flags), sizes_of(flags), flags.runs, flags.per_node};
}

InspectRequest inspect_request(const Flags& flags) {
  return {flags.model, data_of(flags), sizes_of(flags)};
}

}  // namespace ingot::cli
