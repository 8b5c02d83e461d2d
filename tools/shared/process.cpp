#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpubench/core/detail/clock.hpp>
#include <gpubench/report/detail/file.hpp>

#include "shared/process.hpp"
#include "shared/warden.hpp"

namespace gpubench::detail::tools {
namespace {

/// Returns when `child` has ended, which it leaves to be reaped, and says whether it was made to.
/// SIGTERM comes first, on which compilers remove their files and benchmarks write theirs.
bool watch(pid_t child, pid_t group, const stop_check& stop) {
  constexpr double grace_seconds = 10;
  const auto ended = [&] {
    siginfo_t info{};
    const int flags = WEXITED | WNOHANG | WNOWAIT;
    return ::waitid(P_PID, static_cast<id_t>(child), &info, flags) != 0 || info.si_pid != 0;
  };
  for (; !stop(); sleep_seconds(0.005)) {
    if (ended()) return false;
  }
  ::kill(-group, SIGTERM);
  const double deadline = steady_seconds() + grace_seconds;
  while (!ended() && steady_seconds() < deadline) sleep_seconds(0.005);
  ::kill(child, SIGKILL);
  return true;
}

std::vector<char*> argv_of(strings& command) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  return argv;
}

/// Starts `command` in process `group`, or with 0 in a new one. A stream of -1 is /dev/null.
pid_t spawn(strings command, const std::array<int, 3>& streams, pid_t group) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (const int ours = streams[static_cast<std::size_t>(stream)]; ours >= 0) {
      ::posix_spawn_file_actions_adddup2(&actions, ours, stream);
    } else {
      ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  ::posix_spawnattr_setpgroup(&attributes, group);
  pid_t child = 0;
  const int refusal = ::posix_spawnp(&child, command.at(0).c_str(), &actions, &attributes,
                                     argv_of(command).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0) fail_file("run", command[0], refusal);
  return child;
}

}  // namespace

warden::warden(const char* script, const std::string& argument) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_file("run", "/bin/sh");
  const descriptor waited_on(ends[0]);
  lifeline_ = descriptor(ends[1]);
  group_ = spawn({"/bin/sh", "-c", std::string("trap '' HUP TERM; read -r _; ") + script, argument},
                 {waited_on.get(), -1, -1}, 0);
}

warden::~warden() {
  ::kill(-group_, SIGKILL);
  while (::waitpid(group_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::string finished_process::ending() const {
  return signal != 0 ? "was killed by signal " + std::to_string(signal)
                     : "exited with status " + std::to_string(status);
}

finished_process run_process(const strings& command, const stop_check& stop) {
  // Files in memory, unlike pipes, never fill up and need no reader while the child runs.
  const descriptor out(::memfd_create("stdout", MFD_CLOEXEC));
  const descriptor err(::memfd_create("stderr", MFD_CLOEXEC));
  if (out.get() < 0 || err.get() < 0) fail_file("run", command.at(0));
  const warden guard("kill -TERM 0; sleep 0.5; kill -KILL 0");
  const pid_t child = spawn(command, {-1, out.get(), err.get()}, guard.group());

  const bool stopped = stop && watch(child, guard.group(), stop);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_file("wait for", command[0]);
  }
  const auto contents = [](const descriptor& file) {
    return read_file("/proc/self/fd/" + std::to_string(file.get()));
  };
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .stopped = stopped,
          .out = contents(out),
          .err = contents(err)};
}

void become(const std::string& program, strings arguments) {
  ::execv(program.c_str(), argv_of(arguments).data());
  fail_file("run", program);
}

}  // namespace gpubench::detail::tools
