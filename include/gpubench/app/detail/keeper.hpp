// The process between the supervisor and a worker. It adopts whatever the worker's cases start, and
// ends all that if the worker is killed or dies. A process group would do less: it misses daemons,
// outlives a kill -9 of the supervisor, and takes the worker from the terminal.
#pragma once

#include <concepts>
#include <csignal>
#include <filesystem>
#include <system_error>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/error.hpp>

namespace gpubench::detail {

/// From the supervisor, or because it has died, this makes a keeper kill its worker.
inline constexpr int keeper_signal = SIGTERM;

/// Each child that is killed leaves its own children to this process.
inline void kill_descendants() {
  for (bool found = true; found;) {
    found = false;
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry("/proc", unreadable), end; entry != end;
         entry.increment(unreadable)) {
      const pid_t pid = read_all<pid_t>(entry->path().filename().native()).value_or(0);
      const pid_t state = pid > 0 ? ::waitpid(pid, nullptr, WNOHANG) : -1;  // -1: not our child.
      if (state < 0 || (state == 0 && ::kill(pid, SIGKILL) != 0)) continue;
      if (state == 0) ::waitpid(pid, nullptr, 0);
      found = true;
    }
  }
}

/// Returns the worker's wait status. Requires every signal to be blocked.
inline int wait_as_keeper(pid_t worker, pid_t supervisor) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, keeper_signal);
  for (siginfo_t last{};; ::sigwaitinfo(&wanted, &last)) {
    // A scheduler's signal to the whole job is for the worker to take or leave.
    const bool told = last.si_signo == keeper_signal && last.si_pid == supervisor;
    if (told || ::getppid() != supervisor) ::kill(worker, SIGKILL);
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == worker) return status;
    }
  }
}

[[noreturn]] inline void end_with(int status) {
  if (WIFSIGNALED(status)) {
    ::prctl(PR_SET_DUMPABLE, 0);  // This core would replace the worker's.
    sigset_t cause;
    sigemptyset(&cause);
    sigaddset(&cause, WTERMSIG(status));
    std::signal(WTERMSIG(status), SIG_DFL);
    ::sigprocmask(SIG_UNBLOCK, &cause, nullptr);
    std::raise(WTERMSIG(status));
  }
  ::_exit(WEXITSTATUS(status));
}

/// Forks a keeper, which ends as its worker does, and returns its id or -1. The worker calls
/// `serve` with the signal mask to restore, and must not return from it. The supervisor dismisses
/// it by shutting the other end of `socket`.
template <std::invocable<const sigset_t&> Serve>
pid_t start_kept_worker(int socket, const Serve& serve) {
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &usual);
  const pid_t supervisor = ::getpid();
  if (const pid_t keeper = ::fork(); keeper != 0) {
    ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    return keeper;
  }
  ::prctl(PR_SET_PDEATHSIG, keeper_signal);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const struct sigaction plain{};
  struct sigaction theirs{};
  ::sigaction(SIGCHLD, &plain, &theirs);
  const pid_t keeper = ::getpid();
  const pid_t worker = ::fork();
  if (worker == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigaction(SIGCHLD, &theirs, nullptr);
    if (::getppid() == keeper) serve(usual);
  }
  if (worker <= 0) ::_exit(exit_status::case_failed);

  const int status = wait_as_keeper(worker, supervisor);
  // After an orderly end, a child such as a compressor may still be finishing its file.
  pollfd line{.fd = socket, .events = POLLRDHUP, .revents = 0};
  const bool dismissed = status == 0 && ::poll(&line, 1, 0) > 0 && ::getppid() == supervisor;
  if (!dismissed) kill_descendants();
  end_with(status);
}

}  // namespace gpubench::detail
