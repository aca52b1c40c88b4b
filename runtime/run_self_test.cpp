#include "runtime/run_self_test.h"

#include "ir/attribute.h"

namespace ingot {
namespace {

ExpectationResult judge(const Expectation& expected, const Datum& found) {
  FidelityMeter meter(expected.criteria.tolerance);
  meter.add(expected.value, found);
  const Fidelity fidelity = meter.result();
  return {expected.output, expected.baseline, expected.criteria, fidelity,
          failures_of(fidelity, expected.criteria)};
}

}  // namespace

SelfTestResult run_self_test(const SelfTest& test, Session& session) {
  require(!test.expectations.empty(), "the self-test expects no output");
  SelfTestResult result;
  std::vector<Datum> outputs;
  try {
    outputs = session.run(test.sample);
  } catch (const Error& error) {
    // A wrong value can end as an index that is out of bounds.
    if (error.kind() != ErrorKind::Invalid) throw;
    result.failures.push_back(
        formatted("the model refuses what the original runs: {}", error.what()));
    return result;
  }
  const std::vector<GraphOutput>& ports = session.program().graph().outputs();
  for (const Expectation& expected : test.expectations) {
    const auto port = std::ranges::find(ports, expected.output, &GraphOutput::name);
    require(port != ports.end(), "the self-test expects {}, which is no output",
            quote(expected.output));
    result.checks.push_back(judge(expected, outputs[port - ports.begin()]));
    for (const std::string& failure : result.checks.back().failures) {
      result.failures.push_back(formatted("output {}, against the {} model: {}",
                                          quote(expected.output), name_of(expected.baseline),
                                          failure));
    }
  }
  return result;
}

}  // namespace ingot
