#include "python/native/calls.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace ingot::python {
namespace {

std::atomic<bool> is_exiting = false;
thread_local bool is_exiting_thread = false;
/// What the job of this thread is doing.
thread_local std::string_view stage;
/// Guarded by the GIL.
int open_calls = 0;

class OpenCall {
 public:
  OpenCall() { ++open_calls; }
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall() { --open_calls; }
};

void handle_signals() {
  // Python runs its handlers on the main thread alone, so no other need wait for the GIL.
  if (::syscall(SYS_gettid) != ::getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::str python_text(std::string_view text) { return nb::str(printable(text).c_str()); }

const char* class_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Invalid:
      return "InvalidError";
    case ErrorKind::Unsupported:
      return "UnsupportedError";
    case ErrorKind::File:
      return "FileError";
    default:
      return "InternalError";
  }
}

void set_error(const char* name, std::string_view message) {
  const nb::object type = nb::module_::import_("ingot.errors").attr(name);
  PyErr_SetObject(type.ptr(), python_text(message).ptr());
}

void set_error(ErrorKind kind, std::string_view message) { set_error(class_name(kind), message); }

}  // namespace

std::string to_text(nb::handle value) {
  const nb::str text(value);
  Py_ssize_t size = 0;
  const char* const characters = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (characters == nullptr) throw nb::python_error();
  return {characters, static_cast<std::size_t>(size)};
}

void run_without_gil(TimeLimit time_limit, const std::function<void()>& work) {
  stage = {};
  const StopScope scope({is_exiting_thread ? nullptr : &is_exiting, time_limit, handle_signals});
  StopScope::check();
  const OpenCall call;
  const nb::gil_scoped_release released;
  work();
}

void stop_other_threads() {
  // A forked child counts calls whose threads it does not have, so the wait has an end.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  is_exiting_thread = true;
  is_exiting = true;
  while (open_calls > 0 && std::chrono::steady_clock::now() < deadline) {
    const nb::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

JobContext job_context(const Registry& registry, int threads, nb::handle note) {
  const auto notes = [note](const std::string& text) {
    const nb::gil_scoped_acquire gil;
    note(python_text(text));
  };
  return {&registry, threads, notes, [](std::string_view activity, std::size_t, std::size_t) {
            stage = activity;
            StopScope::check();
          }};
}

void translate_exception(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_error(error.kind(), error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    set_error(ErrorKind::File,
              formatted("{}: {}", quote(error.path1().string()), error.code().message()));
  } catch (const Stopped& stopped) {
    if (stopped.reason() == Stopped::Reason::TimedOut) {
      set_error("TimeLimitError", "the call passed its time_limit" +
                                      (stage.empty() ? "" : formatted(" while {}", stage)));
    } else {
      PyErr_SetNone(PyExc_SystemExit);
    }
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    set_error(ErrorKind::Internal, error.what());
  }
}

}  // namespace ingot::python
