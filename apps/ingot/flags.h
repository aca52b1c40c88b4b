// The command line as the user typed it, and the requests that it stands for.
#pragma once

#include "apps/console.h"
#include "pipeline/bench.h"
#include "pipeline/quantize.h"
#include "pipeline/run.h"
#include "pipeline/verify/verify.h"

namespace ingot::cli {

/// Each command fills the fields that it has flags for.
struct Flags {
  CommonFlags common;
  std::string model;
  std::string second_model;
  std::string output;
  std::string data;
  std::string expect;
  std::string labels;
  ImageFlags images;
  std::vector<std::string> shapes;
  std::vector<std::string> dims;
  std::vector<std::string> values;
  std::vector<std::string> kept_inputs;
  std::vector<std::string> disabled;
  std::vector<std::string> state;
  Thresholds thresholds;
  std::size_t runs = 0;
  bool per_node = false;
  std::optional<std::int64_t> opset;
  bool no_check = false;
  bool explain = false;
};

/// These raise Invalid, naming the flag, for a value that they cannot read.
OptimizeRequest optimize_request(const Flags& flags);
QuantizeRequest quantize_request(const Flags& flags);
VerifyRequest verify_request(const Flags& flags);
RunRequest run_request(const Flags& flags);
BenchRequest bench_request(const Flags& flags);
InspectRequest inspect_request(const Flags& flags);

}  // namespace ingot::cli
