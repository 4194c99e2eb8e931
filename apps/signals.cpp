#include "signals.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "io/outputs.hpp"

namespace mrirecon {

void on_termination(std::function<void(int)> handler) {
  // A write past the limit on file size then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  // The work goes on when the reader of standard error has gone.
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int signal : {SIGINT, SIGHUP, SIGTERM}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&wanted, signal);
  }
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  static std::atomic_flag has_started;
  std::thread([wanted, handler = std::move(handler)] {
    has_started.test_and_set();
    has_started.notify_all();
    for (int signal = 0; sigwait(&wanted, &signal) == 0;) handler(signal);
  }).detach();
  // A thread that is still starting may hold a lock of the allocator, which a parser's child process could inherit.
  has_started.wait(false);
}

void abandon_and_die(int signal) {
  Outputs::abandon_all();
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  std::raise(signal);
}

}  // namespace mrirecon
