#include "runtime/cpu/fork_guard.h"

#include <pthread.h>

#include <atomic>

#include "base/error.h"

namespace ingot {
namespace {

std::atomic<int> guards_held;
bool was_forked_at_work = false;

void in_child() { was_forked_at_work = guards_held > 0; }

[[maybe_unused]] const int kRegistration = ::pthread_atfork(nullptr, nullptr, in_child);

}  // namespace

ForkGuard::ForkGuard() {
  require(!was_forked_at_work,
          "this process was forked while its parent was loading or running a model, so it cannot "
          "use Ingot; fork between runs, or start a new program");
  ++guards_held;
}

ForkGuard::~ForkGuard() { --guards_held; }

}  // namespace ingot
