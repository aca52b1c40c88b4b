// What every call from Python shares: the GIL, Ctrl-C, notes and exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include "base/stop.h"
#include "pipeline/job.h"

namespace ingot::python {

namespace nb = nanobind;

/// What `str` makes of the value, in UTF-8.
std::string to_text(nb::handle value);

/// Releases the GIL for the work. What a signal handler raises, as on Ctrl-C, ends it.
void run_without_gil(TimeLimit time_limit, const std::function<void()>& work);

/// Ends the work of all other threads with SystemExit, now and from now on. Call it at exit: a
/// daemon thread that came back for the GIL any later would abort the process.
void stop_other_threads();

/// For work without the GIL. The registry and `note`, which takes a str, must outlive it.
JobContext job_context(const Registry& registry, int threads, nb::handle note);

/// Raises each Error as its class in `ingot.errors`.
void translate_exception(const std::exception_ptr& exception, void* payload);

}  // namespace ingot::python
