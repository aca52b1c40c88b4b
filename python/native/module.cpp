// ingot._native: hands each call to its job in pipeline/. python/ingot/_native.pyi describes it.

#include <nanobind/stl/string.h>

#include "base/common_options.h"
#include "base/file_kind.h"
#include "base/limits.h"
#include "pipeline/commands.h"
#include "pipeline/loading.h"
#include "pipeline/reports/json.h"
#include "python/native/options.h"
#include "python/native/shared_model.h"
#include "runtime/plugin.h"
#include "runtime/version.h"

namespace ingot::python {
namespace {

template <class Request>
Arguments<Request> arguments_of(const nb::dict& keywords) {
  Declared<Arguments<Request>> declared;
  set_options(declared.options, keywords);
  return declared.fields;
}

template <class Request>
nb::str described() {
  return nb::str(Declared<Arguments<Request>>().options.describe().c_str());
}

/// Returns what `--json` prints.
template <class Request, class Job>
std::string run_job(const Arguments<Request>& given, nb::handle note, const Job& job) {
  std::string json;
  run_without_gil(given.common.time_limit, [&] {
    const Registry registry = registry_with(given.common.plugins);
    json = json_text(job(given.request, job_context(registry, given.common.threads, note)));
  });
  return json;
}

std::string optimize(const nb::dict& keywords, nb::handle note) {
  const auto job = [](const auto&... given) { return optimize_command(given...); };
  return run_job(arguments_of<OptimizeRequest>(keywords), note, job);
}

std::string quantize(const nb::dict& keywords, nb::handle note, nb::handle metric) {
  Arguments<QuantizeRequest> arguments = arguments_of<QuantizeRequest>(keywords);
  if (!metric.is_none()) {
    arguments.request.metric = [metric, threads = arguments.common.threads](Model model) {
      const nb::gil_scoped_acquire gil;
      return nb::cast<double>(metric(SharedModel(std::move(model), threads)));
    };
  }
  return run_job(arguments, note, [](const auto&... given) { return quantize_command(given...); });
}

std::string calibrate(const nb::dict& keywords, nb::handle note) {
  return run_job(arguments_of<CalibrateRequest>(keywords), note, calibrate_model);
}

std::string verify(const nb::dict& keywords, nb::handle note) {
  const auto job = [](const auto&... given) { return verify_command(given...); };
  return run_job(arguments_of<VerifyRequest>(keywords), note, job);
}

SharedModel load(const nb::dict& keywords, nb::handle note, nb::handle content) {
  auto [request, common] = arguments_of<LoadRequest>(keywords);
  if (!content.is_none()) {
    const auto bytes = nb::cast<nb::bytes>(content);
    request.bytes = SharedBytes{std::as_bytes(std::span(bytes.c_str(), bytes.size()))};
  }
  Model model;
  run_without_gil({}, [&] {
    const Registry registry = registry_with(common.plugins);
    model = load_model(request, job_context(registry, common.threads, note));
  });
  return {std::move(model), common.threads, common.time_limit, constants_of(request)};
}

void define(nb::module_& module) {
  // A session that a daemon thread still holds at exit is no leak worth a message.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_exception);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_other_threads));

  module.attr("VERSION") = ingot_version();
  module.attr("MAGIC") = nb::bytes(kIngotMark.data(), kIngotMark.size());
  nb::dict options;
  options["optimize"] = described<OptimizeRequest>();
  options["quantize"] = described<QuantizeRequest>();
  options["calibrate"] = described<CalibrateRequest>();
  options["verify"] = described<VerifyRequest>();
  options["Session"] = described<LoadRequest>();
  module.attr("OPTIONS") = options;
  nb::class_<SharedModel>(module, "SharedModel")
      .def("inputs", &SharedModel::inputs)
      .def("outputs", &SharedModel::outputs)
      .def("metadata", &SharedModel::metadata)
      .def("stream", &SharedModel::stream)
      .def("run", &SharedModel::run, nb::arg(), nb::arg(), nb::arg("stream").none());
  nb::class_<SharedStream>(module, "SharedStream")
      .def("keeps",
           [](SharedStream& stream, std::size_t output) { return stream.idle().keeps(output); })
      .def("reset", [](SharedStream& stream) { stream.idle().reset(); })
      .def("rewind",
           [](SharedStream& stream, std::int64_t tokens) { stream.idle().rewind(tokens); });
  module.def("set_max_memory", set_max_memory);
  module.def("optimize", optimize);
  module.def("quantize", quantize, nb::arg(), nb::arg(), nb::arg("metric").none());
  module.def("calibrate", calibrate);
  module.def("verify", verify);
  module.def("load", load, nb::arg(), nb::arg(), nb::arg("content").none());
}

}  // namespace
}  // namespace ingot::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) { ingot::python::define(module); }
