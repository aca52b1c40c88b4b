// The one error type, and the functions that raise it.
#pragma once

#include <exception>
#include <functional>
#include <string>

#include "base/text.h"

namespace ingot {

enum class ErrorKind {
  Invalid,      ///< The model, data or request breaks a rule.
  Unsupported,  ///< It is valid, but Ingot cannot compute it.
  File,         ///< A file cannot be read or written.
  Internal,     ///< A fault of Ingot's own.
};

class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  ErrorKind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// Puts where it happened in front, so that a message reads "file: node: cause".
  void add_context(const std::string& context) { message_ = context + ": " + message_; }

 private:
  ErrorKind kind_;
  std::string message_;
};

/// Takes remarks that do not stop the work. An empty function drops them.
using Notes = std::function<void(const std::string&)>;

[[noreturn]] void raise_error(ErrorKind kind, std::string message);

template <class... Args>
[[noreturn]] void invalid(FormatString<Args...> pattern, const Args&... args) {
  raise_error(ErrorKind::Invalid, formatted<Args...>(pattern, args...));
}

template <class... Args>
[[noreturn]] void unsupported(FormatString<Args...> pattern, const Args&... args) {
  raise_error(ErrorKind::Unsupported, formatted<Args...>(pattern, args...));
}

template <class... Args>
[[noreturn]] void internal_fault(FormatString<Args...> pattern, const Args&... args) {
  raise_error(ErrorKind::Internal, formatted<Args...>(pattern, args...));
}

/// Raises an Invalid error unless the condition holds.
template <class... Args>
void require(bool condition, FormatString<Args...> pattern, const Args&... args) {
  if (!condition) [[unlikely]] {
    invalid<Args...>(pattern, args...);
  }
}

/// Runs `work`, and adds `context()` to an Error that leaves it.
template <class Context, class Work>
decltype(auto) with_context(const Context& context, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    error.add_context(context());
    throw;
  }
}

}  // namespace ingot
