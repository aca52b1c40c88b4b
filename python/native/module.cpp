// ingot._native: hands each call to its job in pipeline/. python/ingot/_native.pyi describes it.

#include <nanobind/stl/string.h>

#include "ir/limits.h"
#include "pipeline/loading.h"
#include "pipeline/reports/json.h"
#include "python/native/options.h"
#include "python/native/shared_model.h"
#include "runtime/format/layout.h"
#include "runtime/version.h"

namespace ingot::python {
namespace {

template <class Job>
std::string run_job(const Options& options, nb::handle note, const Job& job) {
  std::string json;
  run_without_gil(options.time_limit, [&] {
    const Registry registry = registry_with(options.plugins);
    json = json_text(job(job_context(registry, options.threads, note)));
  });
  return json;
}

/// With a metric, --max-drop limits that, and not the accuracy on the labels.
void use_metric(nb::handle metric, int threads, Budget& budget) {
  const OutputLimits limits = std::exchange(budget.max_drop, {});
  require(limits.by_output.empty(), "with a metric, max_drop is one number");
  budget.metric.max_drop = limits.all;
  budget.metric.score = [metric, threads](Model model) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<double>(metric(SharedModel(std::move(model), threads)));
  };
}

std::string optimize(const Options& options, nb::handle note) {
  require(!options.flags.no_check || options.flags.data.empty(),
          "--data is for the check, so it does not go with --no-check");
  return run_job(options, note, [&](const JobContext& context) {
    return optimize_model(optimize_request(options.flags), context);
  });
}

std::string quantize(const Options& options, nb::handle note, nb::handle metric) {
  QuantizeRequest request = quantize_request(options.flags);
  if (!metric.is_none()) use_metric(metric, options.threads, request.budget);
  return run_job(options, note,
                 [&](const JobContext& context) { return quantize_model(request, context); });
}

std::string calibrate(const Options& options, nb::handle note) {
  return run_job(options, note, [&](const JobContext& context) {
    return calibrate_model(calibrate_request(options.flags), context);
  });
}

std::string verify(const Options& options, nb::handle note) {
  return run_job(options, note, [&](const JobContext& context) {
    return verify_model(verify_request(options.flags), context);
  });
}

SharedModel load(const Options& options, nb::handle note, nb::handle content, bool optimizes,
                 bool in_place) {
  LoadRequest request{.options = optimize_request(options.flags),
                      .optimize = optimizes,
                      .storage = in_place ? Storage::InPlace : Storage::Copy};
  if (!content.is_none()) {
    const auto bytes = nb::cast<nb::bytes>(content);
    request.bytes = SharedBytes{std::as_bytes(std::span(bytes.c_str(), bytes.size()))};
  }
  Model model;
  run_without_gil({}, [&] {
    const Registry registry = registry_with(options.plugins);
    model = load_model(request, job_context(registry, options.threads, note));
  });
  return {std::move(model), options.threads, options.time_limit, constants_of(request)};
}

void define(nb::module_& module) {
  // A session that a daemon thread still holds at exit is no leak worth a message.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_exception);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_other_threads));

  module.attr("VERSION") = ingot_version();
  module.attr("MAGIC") = nb::bytes(format::kMagic.data(), format::kMagic.size());
  nb::class_<Options>(module, "Options").def(nb::init<const nb::dict&, const nb::dict&>());
  nb::class_<SharedModel>(module, "SharedModel")
      .def("inputs", &SharedModel::inputs)
      .def("outputs", &SharedModel::outputs)
      .def("metadata", &SharedModel::metadata)
      .def("run", &SharedModel::run);
  module.def("set_max_memory", set_max_memory);
  module.def("optimize", optimize);
  module.def("quantize", quantize, nb::arg(), nb::arg(), nb::arg("metric").none());
  module.def("calibrate", calibrate);
  module.def("verify", verify);
  module.def("load", load, nb::arg(), nb::arg(), nb::arg("content").none(), nb::arg("optimize"),
             nb::arg("in_place"));
}

}  // namespace
}  // namespace ingot::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) { ingot::python::define(module); }
