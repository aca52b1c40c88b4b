#include "apps/interruption.h"

#include <pthread.h>

#include <csignal>
#include <thread>

#include "base/temporaries.h"

namespace ingot::cli {
namespace {

void end_on_signal(sigset_t signals) {
  int number = 0;
  if (::sigwait(&signals, &number) != 0) return;
  const Temporaries temporaries;
  temporaries.remove_all();
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
}

}  // namespace

void remove_temporaries_when_interrupted() {
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup or a shell ignores stays ignored.
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_DFL) ::sigaddset(&signals, number);
  }
  Temporaries::start_listing();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    std::thread(end_on_signal, signals).detach();
  } catch (const std::system_error&) {
    // Where no thread may start, the signals must still end the process.
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  }
}

}  // namespace ingot::cli
