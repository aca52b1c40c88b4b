#include "apps/ingot/summaries.h"

#include <utility>

#include "apps/table.h"
#include "apps/verdicts.h"
#include "ir/precision.h"
#include "pipeline/quantize/advice.h"

namespace ingot::cli {
namespace {

std::string passes_table(const PassLog& passes) {
  Table table({"pass", ">changes"});
  for (const PassRecord& pass : passes) {
    if (pass.changes > 0) table.add({pass.name, std::to_string(pass.changes)});
  }
  return text_unless_empty(table);
}

std::string sizes_table(const OptimizeResult& result) {
  const ModelSize& before = result.before;
  const ModelSize& after = result.after;
  Table table({"", ">nodes", ">size", ">ratio"});
  table.add({"before", std::to_string(before.nodes), bytes_text(before.bytes)});
  table.add(
      {"after", std::to_string(after.nodes), bytes_text(after.bytes),
       formatted("{:.2f}", static_cast<double>(after.bytes) / static_cast<double>(before.bytes))});
  return table.text();
}

std::string self_test_text(const std::optional<SelfTestSummary>& test) {
  if (!test || !test->result.passed()) return {};
  return formatted("the file has a self-test, with {}\n",
                   test->sample ? "your sample " + quote(*test->sample) : "a generated sample");
}

std::string check_text(const CheckResult& check) {
  if (check.status == CheckStatus::Skipped) return "written, without a check\n";
  if (check.status == CheckStatus::Passed) {
    return formatted("matches the original on {}\n", counted(check.samples, "sample"));
  }
  std::string text = check.status == CheckStatus::Unchecked
                         ? "written, but unchecked:\n"
                         : "FAILED: the result differs from the original, so nothing was written\n";
  for (const std::string& finding : check.findings) text += "  " + finding + "\n";
  return text;
}

std::string way_out_text(const OptimizeOutcome& result) {
  if (result.is_written()) return {};
  if (result.self_test) return "leaving out the self-test writes the file anyway\n";
  return paragraphs({result.blame ? blame_text(*result.blame) : "",
                     "--no-check writes the file anyway; `ingot verify --blame` then writes a "
                     "reproducer\n"});
}

/// The first few, a line each.
std::string names_text(const std::vector<std::string>& names, std::size_t shown = 8) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), shown); ++i)
    text += "  " + quote(names[i]) + "\n";
  if (names.size() > shown)
    text += formatted("  {} more; --json lists all\n", names.size() - shown);
  return text;
}

/// Layers that left int8 in one way and for one reason share a heading.
std::string layers_text(const QuantizationPlan& plan, const QuantizeOptions& options) {
  std::map<Arithmetic, std::size_t> counts;
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const LayerPlan& layer : plan.layers) {
    ++counts[layer.arithmetic];
    if (layer.reason.empty()) continue;
    by_reason[(layer.is_quantized() ? "moved to int16: " : "stayed float: ") + layer.reason]
        .push_back(layer.name);
  }
  const bool is_int8 = !options.has_sixteen_bits();
  std::string text = formatted(
      "{} of {} in {}, with {} of the multiply-adds\n",
      std::ranges::count_if(plan.layers, is_int8 ? &LayerPlan::is_int8 : &LayerPlan::is_fast),
      counted(plan.layers.size(), "layer"), options.precision(),
      percent(is_int8 ? plan.int8_share() : plan.fast_share()));
  if (counts[Arithmetic::StoredWeights] > 0 && plan.int8_share() == 0 && is_int8) {
    text = formatted("{} of {} with quantized weights alone\n",
                     std::exchange(counts[Arithmetic::StoredWeights], 0),
                     counted(plan.layers.size(), "layer"));
  }
  if (counts[Arithmetic::Dynamic] > 0) {
    text += formatted("{} of them with ranges found at run time\n", counts[Arithmetic::Dynamic]);
  }
  if (counts[Arithmetic::StoredWeights] > 0) {
    text += formatted("{} with quantized weights alone\n", counts[Arithmetic::StoredWeights]);
  }
  for (const auto& [reason, names] : by_reason) {
    text += formatted("{} {}\n", names.size(), printable(reason)) + names_text(names);
  }
  return text;
}

/// Nodes that lack the same thing share a heading.
std::string obstacles_text(const std::vector<Obstacle>& obstacles) {
  constexpr std::size_t kNodesShown = 3;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_cause;
  for (const auto& [node, op, reason] : obstacles) by_cause[{op, reason}].push_back(node);
  std::string text;
  for (const auto& [cause, nodes] : by_cause) {
    const auto& [op, reason] = cause;
    text += op.empty() ? printable(reason) + "\n"
                       : formatted("{}, {}: {}\n{}", printable(op), counted(nodes.size(), "node"),
                                   printable(reason), names_text(nodes, kNodesShown));
  }
  return text;
}

std::string timing_text(const Timing& timing) {
  return formatted(
      "a run takes {} on this CPU{}, and {} in fp32: {}\n", duration_text(timing.model_ms),
      timing.int8_share > 0 ? formatted(", {:.0f}% of it in int8", 100 * timing.int8_share) : "",
      duration_text(timing.float_ms),
      timing.is_clearly_faster()
          ? formatted("{:.1f} times as fast", timing.float_ms / timing.model_ms)
          : "no speed was gained");
}

/// For a model that was written. `worst` may be null.
std::string headline(const QuantizeResult& result, const OutputVerdict* worst) {
  return formatted(
      "written{}: {}, from {}{}\n", result.warnings.empty() ? "" : ", but needs a look",
      bytes_text(result.optimize->after.bytes), bytes_text(result.optimize->before.bytes),
      worst != nullptr ? "; lowest SQNR: " + sqnr_text(worst->fidelity.sqnr_db) : "");
}

std::string ports_table(const std::string& kind, const std::vector<PortSummary>& ports) {
  Table table({kind, "type", "shape used"});
  // Old exporters list every weight as an input.
  constexpr std::size_t kDefaultsShown = 3;
  std::size_t defaults = 0;
  for (const PortSummary& port : ports) {
    const bool took_default = port.has_default && !port.shape;
    if (took_default && ++defaults > kDefaultsShown) continue;
    table.add({port.name, port.type,
               port.shape ? to_string(*port.shape) : (took_default ? "default" : "-")});
  }
  if (defaults > kDefaultsShown)
    table.add({formatted("{} more", defaults - kDefaultsShown), "", "default"});
  return text_unless_empty(table);
}

std::string node_times_table(const std::vector<NodeTime>& times) {
  double total = 0;
  for (const NodeTime& time : times) total += time.node.depth == 0 ? time.time_ms : 0;
  Table table({"node", "op", "precision", "kernel", ">ms", ">share"});
  for (const NodeTime& time : times) {
    if (time.time_ms == 0) continue;
    const auto& node = time.node;
    table.add({node.name, node.op, precision_text(node.precision, node.weights), node.kernel,
               formatted("{:.3f}", time.time_ms), percent(time.time_ms / total)});
  }
  return text_unless_empty(table);
}

}  // namespace

std::string summary(const OptimizeOutcome& result) {
  return paragraphs({check_text(result.check) + self_test_text(result.self_test),
                     sizes_table(result), way_out_text(result)});
}

std::string explanation(const PassLog& passes) {
  std::string text;
  for (const PassRecord& pass : passes) {
    if (!pass.declined.empty()) text += pass.name + " declined:\n";
    for (const std::string& reason : pass.declined) text += "  " + printable(reason) + "\n";
  }
  return paragraphs({passes_table(passes), text.empty() ? "no rewrite declined\n" : text});
}

std::string summary(const QuantizeResult& result) {
  std::vector<OutputVerdict> verdicts;
  std::string accuracy;
  for (const OutputScore& output : result.scores.outputs) {
    verdicts.push_back(output.verdict);
    if (result.budget.replaces_standard(output))
      verdicts.back().failures = result.budget.failures(output);
    if (output.accuracy) accuracy += accuracy_text(*output.accuracy, result.scores.outputs.size());
  }
  const std::optional<OptimizeResult>& file = result.optimize;
  return paragraphs({file ? headline(result, worst_of(verdicts)) +
                                (result.timing ? timing_text(*result.timing) : "")
                          : "FAILED: nothing was written\n" + lines_of(result.failures),
                     basis_of(result) + "\n" + fidelity_table(verdicts, "POOR"), accuracy,
                     file ? sizes_table(*file) : "", layers_text(result.plan, result.options),
                     file ? self_test_text(file->self_test) : ""});
}

std::string summary(const CalibrateResult& result) {
  std::string text = formatted("measured {} on {}\n", counted(result.tensors, "tensor"),
                               counted(result.samples, "sample"));
  if (result.unreached.empty()) return text;
  return text + formatted("no sample reached {}:\n", counted(result.unreached.size(), "tensor")) +
         names_text(result.unreached);
}

std::string summary(const RunResult& result) {
  return paragraphs({ports_table("output", result.outputs), counted(result.runs, "run") + "\n"});
}

std::string summary(const BenchResult& result) {
  const auto ms = [](double time) { return formatted("{:.3f} ms", time); };
  Table table({">median", ">min", ">p90", ">p99", ">runs", ">threads", ">load", ">first run",
               ">peak memory"});
  table.add({ms(result.latency_ms.median), ms(result.latency_ms.min), ms(result.latency_ms.p90),
             ms(result.latency_ms.p99), std::to_string(result.runs), std::to_string(result.threads),
             formatted("{:.1f} ms", result.load_ms), formatted("{:.1f} ms", result.first_run_ms),
             bytes_text(result.peak_memory_bytes)});
  std::string speeds;
  if (const std::optional<Decoding>& it = result.decoding) {
    speeds = formatted(
        "A prompt of {} takes {:.1f} ms. Steps of one token, {} of them, run at {:.1f} a second:\n",
        counted(it->prompt_tokens, "token"), it->prompt_ms, it->steps,
        1000 / result.latency_ms.median);
  }
  if (const std::optional<Throughput>& it = result.throughput) {
    speeds = formatted("{:.1f} requests a second, from {}:\n", it->requests_per_second,
                       counted(it->streams, "stream"));
  }
  return paragraphs(
      {ports_table("input", result.inputs), node_times_table(result.nodes), speeds + table.text()});
}

std::string summary(const InspectResult& result) {
  Table nodes({"node", ">origins", "op", "precision", "kernel"});
  for (const NodeSummary& node : result.nodes) {
    nodes.add({std::string(2 * static_cast<std::size_t>(node.depth), ' ') + node.name,
               std::to_string(node.origins.size()), node.op,
               precision_text(node.precision, node.weights), node.kernel});
  }
  std::string narrow_nodes;
  for (const std::string_view precision : {"int8", "int16", "bf16"}) {
    const auto count = std::ranges::count(result.nodes, precision, &NodeSummary::precision);
    if (count > 0 || precision == "int8") narrow_nodes += formatted("{} in {}, ", count, precision);
  }
  std::string helper =
      "The oneDNN helper is not installed, so Ingot's own kernels do all the work.\n";
  if (result.has_onednn) {
    helper = result.onednn_nodes() == 0
                 ? "On this CPU it does not use the oneDNN helper.\n"
                 : formatted("On this CPU it uses the oneDNN helper, for {}.\n",
                             counted(result.onednn_nodes(), "node"));
  }
  const auto slow_nodes = std::ranges::count(result.nodes, "reference", &NodeSummary::kernel);
  return paragraphs(
      {ports_table("input", result.inputs), ports_table("output", result.outputs),
       text_unless_empty(nodes),
       helper + formatted("{}: {}{} on a reference kernel\n", counted(result.nodes.size(), "node"),
                          narrow_nodes, slow_nodes)});
}

std::string summary(const Coverage& coverage) {
  Table operators({"operator", ">nodes", ""});
  for (const auto& [op, count] : coverage.operators) {
    const auto refused = std::ranges::count(coverage.obstacles, op, &Obstacle::op);
    operators.add(
        {op, std::to_string(count), refused > 0 ? formatted("{} unsupported", refused) : ""});
  }
  std::string verdict =
      coverage.obstacles.empty() ? "every node is supported\n" : obstacles_text(coverage.obstacles);
  if (coverage.partly_checked > 0) {
    verdict += formatted("For {} after these, only the operator could be checked.\n",
                         counted(coverage.partly_checked, "node"));
  }
  return paragraphs({verdict, text_unless_empty(operators)});
}

}  // namespace ingot::cli
