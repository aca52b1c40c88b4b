#include "runtime/api/boundary.h"

#include <array>

#include "base/limits.h"
#include "base/stop.h"
#include "ir/element_type.h"

namespace ingot::api {
namespace {

constexpr std::size_t kMaxMessageBytes = 2047;

/// No string: reporting must work without memory, and while a thread's destructors run.
thread_local std::array<char, kMaxMessageBytes + 1> last_error;

IngotStatus report(IngotStatus status, std::string_view message) {
  std::size_t size = std::min(message.size(), kMaxMessageBytes);
  // A cut falls between two characters.
  while (size > 0 && size < message.size() && (message[size] & 0xC0) == 0x80) --size;
  last_error[message.copy(last_error.data(), size)] = '\0';
  return status;
}

IngotStatus status_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Invalid:
      return INGOT_INVALID;
    case ErrorKind::Unsupported:
      return INGOT_UNSUPPORTED;
    case ErrorKind::File:
      return INGOT_FILE_ERROR;
    case ErrorKind::Internal:
      break;
  }
  return INGOT_INTERNAL_ERROR;
}

}  // namespace

IngotStatus report_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure.status, failure.message);
  } catch (const Error& error) {
    return report(status_for(error.kind()), error.what());
  } catch (const Stopped& stopped) {
    const bool is_late = stopped.reason() == Stopped::Reason::TimedOut;
    return report(is_late ? INGOT_TIMED_OUT : INGOT_CANCELLED, stopped.what());
  } catch (const std::bad_alloc&) {
    return report(INGOT_UNSUPPORTED, "there is not enough memory");
  } catch (const std::exception& error) {
    return report(INGOT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(INGOT_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace ingot::api

const char* ingot_version() { return INGOT_VERSION; }

const char* ingot_last_error() { return ingot::api::last_error.data(); }

void ingot_set_max_memory(uint64_t bytes) { ingot::set_max_memory(bytes); }

size_t ingot_element_size(int32_t element) {
  std::size_t bytes = 0;
  ingot::api::give(&bytes, [&] { return byte_width(ingot::element_type_from_number(element)); });
  return bytes;
}
