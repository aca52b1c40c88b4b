// What every call from Python shares: the GIL, Ctrl-C, notes and exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>

#include "pipeline/job.h"

namespace ingot::python {

namespace nb = nanobind;

/// What `str` makes of the value, in UTF-8.
std::string to_text(nb::handle value);

using TimeLimit = std::optional<std::chrono::nanoseconds>;

/// Raises Invalid unless the number is positive.
std::chrono::nanoseconds time_limit_of(double seconds);

/// Releases the GIL for the work. What a signal handler raises, as on Ctrl-C, ends it.
void run_without_gil(TimeLimit time_limit, const std::function<void()>& work);

/// Ends the work of all other threads with SystemExit, now and from now on. Call it at exit: a
/// daemon thread that came back for the GIL any later would abort the process.
void stop_other_threads();

/// Ingot's operators, and those of the plugins.
Registry registry_with(const std::vector<std::string>& plugins);

/// For work without the GIL. The registry and `note`, which takes a str, must outlive it.
JobContext job_context(const Registry& registry, int threads, nb::handle note);

/// Raises each Error as its class in `ingot.errors`.
void translate_exception(const std::exception_ptr& exception, void* payload);

}  // namespace ingot::python
