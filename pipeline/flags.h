// Flags as the user gave them, on the command line or in Python, and the requests they stand for.
#pragma once

#include "pipeline/bench.h"
#include "pipeline/quantize/calibrate.h"
#include "pipeline/quantize/quantize.h"
#include "pipeline/run.h"
#include "pipeline/verify/verify.h"

namespace ingot {

struct QuantizeFlags {
  std::vector<std::string> profiles;
  std::string method;
  std::optional<double> percentile;
  bool only_static = false;
  bool only_dynamic = false;
  std::string weights_only;
  std::string weight_range;
  bool per_channel = false;
  bool per_tensor = false;
  bool asymmetric = false;
  bool symmetric = false;
  std::vector<std::string> exclude;
  std::vector<std::string> skip;
  bool fast = false;
  bool tune = false;
  std::vector<std::string> min_sqnr;
  std::vector<std::string> min_agreement;
  std::vector<std::string> max_drop;
};

/// Each command fills the fields that it has flags for.
struct JobFlags {
  std::string model;
  std::string second_model;
  std::string output;
  std::string data;
  std::string expect;
  std::string labels;
  std::string report;
  ImageFlags images;
  std::vector<std::string> shapes;
  std::vector<std::string> dims;
  std::vector<std::string> values;
  /// More values for --set, which need no parsing.
  std::map<std::string, Tensor> tensors;
  std::vector<std::string> kept_inputs;
  std::vector<std::string> disabled;
  std::vector<std::string> state;
  QuantizeFlags quantize;
  Thresholds thresholds;
  std::vector<std::string> overlap_thresholds;
  bool strict = false;
  bool per_layer = false;
  bool blame = false;
  std::string reproducer;
  std::size_t runs = 0;
  bool per_node = false;
  std::optional<std::int64_t> opset;
  bool no_check = false;
  bool self_test = false;
  std::string self_test_data;
};

/// These raise Invalid, naming the flag, for a value that they cannot read.
OptimizeRequest optimize_request(const JobFlags& flags);
QuantizeRequest quantize_request(const JobFlags& flags);
CalibrateRequest calibrate_request(const JobFlags& flags);
VerifyRequest verify_request(const JobFlags& flags);
RunRequest run_request(const JobFlags& flags);
BenchRequest bench_request(const JobFlags& flags);
InspectRequest inspect_request(const JobFlags& flags);

}  // namespace ingot
