// Where C calls in: exceptions become statuses, and pointers are checked.
#pragma once

#include "base/error.h"
#include "runtime/cpu/fork_guard.h"
#include "runtime/include/ingot/runtime.h"

namespace ingot::api {

/// A failure that only this interface has.
struct Failure {
  IngotStatus status;
  std::string message;
};

/// Keeps the text of the exception that is being handled for `ingot_last_error`.
IngotStatus report_exception() noexcept;

/// The body of every function that can fail.
template <class Work>
IngotStatus status_of(const Work& work) noexcept {
  try {
    work();
    return INGOT_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Raises Invalid for null.
template <class T>
T* not_null(T* pointer, const char* name) {
  require(pointer != nullptr, "{} is null", name);
  return pointer;
}

/// The body of a function that gives its caller the result of `make`, or else an empty one.
template <class T, class Make>
IngotStatus give(T* result, const Make& make) noexcept {
  return status_of([&] {
    *not_null(result, "the pointer for the result") = {};
    *result = make();
  });
}

/// A child that was forked during work keeps the object, which may be locked or half changed.
template <class T>
void free_handle(T* handle) noexcept {
  if (handle == nullptr) return;
  status_of([&] {
    const ForkGuard guard;
    delete handle;
  });
}

}  // namespace ingot::api
