// Turns Ctrl-C and its kin into a request to stop, for as long as a run lasts.
#pragma once

#include <array>
#include <csignal>
#include <cstddef>

namespace gpubench::detail {

class signal_guard {
 public:
  signal_guard() {
    received() = 0;
    for (std::size_t i = 0; i < handled.size(); ++i) {
      struct sigaction ours{};
      sigaction(handled[i], nullptr, &theirs()[i]);
      if (handled[i] == SIGPIPE || handled[i] == SIGXFSZ) {
        ours.sa_handler =
            SIG_IGN;  // A closed pipe or a size limit is then an error that we report.
      } else if (handled[i] == SIGHUP && theirs()[i].sa_handler == SIG_IGN) {
        continue;  // nohup
      } else {
        ours.sa_handler = [](int number) { received() = number; };
        // So that a second Ctrl-C ends a case that runs in this process.
        if (handled[i] == SIGINT) ours.sa_flags = static_cast<int>(SA_RESETHAND);
      }
      sigaction(handled[i], &ours, nullptr);
    }
  }
  signal_guard(const signal_guard&) = delete;
  signal_guard& operator=(const signal_guard&) = delete;
  ~signal_guard() { restore(); }

  /// The signal that asked to stop, or 0.
  static volatile std::sig_atomic_t& received() {
    static volatile std::sig_atomic_t number = 0;
    return number;
  }

  /// A worker has the program's own handlers, but leaves the terminal's Ctrl-C to its supervisor.
  static void enter_worker(const sigset_t& blocked) {
    restore();
    adapt_to_worker();
    sigprocmask(SIG_SETMASK, &blocked, nullptr);
  }

  static void adapt_to_worker() {
    std::signal(SIGINT, SIG_IGN);
    // Printing to a reader who has gone is no fault of a case. Unlike SIG_IGN, a handler is not
    // passed on to the programs that it runs.
    struct sigaction on_pipe{};
    sigaction(SIGPIPE, nullptr, &on_pipe);
    if (on_pipe.sa_handler == SIG_DFL) std::signal(SIGPIPE, [](int) {});
  }

 private:
  static constexpr std::array<int, 5> handled{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

  static std::array<struct sigaction, handled.size()>& theirs() {
    static std::array<struct sigaction, handled.size()> saved{};
    return saved;
  }

  static void restore() {
    for (std::size_t i = 0; i < handled.size(); ++i) sigaction(handled[i], &theirs()[i], nullptr);
  }
};

}  // namespace gpubench::detail
