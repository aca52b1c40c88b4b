#include "python/native/options.h"

#include <charconv>

#include "python/native/arrays.h"

namespace ingot::python {
namespace {

std::string content_of(nb::handle bytes) {
  const auto text = nb::cast<nb::bytes>(bytes);
  return {text.c_str(), text.size()};
}

/// Hands each flag's values to its field.
class FlagReader {
 public:
  explicit FlagReader(const nb::dict& texts) {
    for (const auto [name, values] : texts) {
      std::vector<std::string>& list = given_[to_text(name)];
      for (const nb::handle value : values) list.push_back(content_of(value));
    }
  }

  template <class Field>
  void operator()(const std::string& name, Field& field) {
    const auto entry = given_.extract(name);
    if (entry) with_context([&] { return "--" + name; }, [&] { read(entry.mapped(), field); });
  }

  /// Takes all that is left.
  ImageFlags rest() {
    ImageFlags flags;
    while (!given_.empty()) {
      const std::string name = given_.begin()->first;
      (*this)(name, flags[name]);
    }
    return flags;
  }

 private:
  using Values = std::vector<std::string>;

  static void read(const Values& values, Values& field) { field = values; }

  static void read(const Values& values, std::string& field) {
    require(values.size() == 1, "it takes one value, but got {}", values.size());
    require(!values.front().empty(), "the value is empty");
    field = values.front();
  }

  static void read(const Values& values, bool& field) {
    field = values == Values{"true"};
    require(field || values == Values{"false"}, "{} is not True or False", quote(join(values)));
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  static void read(const Values& values, Number& field) {
    const std::string text = join(values);
    const char* const end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, field);
    require(failure == std::errc() && stop == end, "{} is not a {}number", quote(text),
            std::is_integral_v<Number> ? "whole " : "");
  }

  template <class Value>
  static void read(const Values& values, std::optional<Value>& field) {
    read(values, field.emplace());
  }

  std::map<std::string, Values> given_;
};

void read_quantize_flags(FlagReader& read, QuantizeFlags& flags) {
  read("profile", flags.profiles);
  read("method", flags.method);
  read("percentile", flags.percentile);
  read("static", flags.only_static);
  read("dynamic", flags.only_dynamic);
  read("weights-only", flags.weights_only);
  read("weight-range", flags.weight_range);
  read("per-channel", flags.per_channel);
  read("per-tensor", flags.per_tensor);
  read("asymmetric", flags.asymmetric);
  read("symmetric", flags.symmetric);
  read("exclude", flags.exclude);
  read("skip", flags.skip);
  read("fast", flags.fast);
  read("tune", flags.tune);
  read("min-sqnr", flags.min_sqnr);
  read("min-agreement", flags.min_agreement);
  read("max-drop", flags.max_drop);
}

void read_verify_flags(FlagReader& read, JobFlags& flags) {
  read("original", flags.model);
  read("model", flags.second_model);
  read("expect", flags.expect);
  read("threshold", flags.overlap_thresholds);
  read("strict", flags.strict);
  read("per-layer", flags.per_layer);
  read("blame", flags.blame);
  read("reproducer", flags.reproducer);
  read("min-sqnr", flags.thresholds.min_sqnr);
  read("min-agreement", flags.thresholds.min_agreement);
  read("rtol", flags.thresholds.rtol);
  read("atol", flags.thresholds.atol);
}

}  // namespace

Options::Options(const nb::dict& texts, const nb::dict& arrays) {
  FlagReader read(texts);
  if (texts.contains("original")) read_verify_flags(read, flags);
  read("model", flags.model);
  read("output", flags.output);
  read("data", flags.data);
  read("labels", flags.labels);
  read("state", flags.state);
  read("shape", flags.shapes);
  read("dim", flags.dims);
  read("keep-input", flags.kept_inputs);
  read("disable", flags.disabled);
  read("opset", flags.opset);
  read("no-check", flags.no_check);
  read("self-test", flags.self_test);
  read("self-test-data", flags.self_test_data);
  read("report", flags.report);
  read("threads", threads);
  read("plugin", plugins);
  std::optional<double> seconds;
  read("time-limit", seconds);
  if (seconds) time_limit = time_limit_of(*seconds);
  read_quantize_flags(read, flags.quantize);
  flags.images = read.rest();
  for (const auto [name, array] : arrays) {
    flags.tensors[to_text(name)] = borrow_tensor(array).clone();
  }
}

}  // namespace ingot::python
