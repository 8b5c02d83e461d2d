// A worker process that answers one request at a time, and never outlives its supervisor.
#pragma once

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpubench/app/detail/signals.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/report/detail/file.hpp>
#include <gpubench/report/json.hpp>

namespace gpubench::detail {

/// Lines of JSON over a socket.
class channel {
 public:
  explicit channel(int fd = -1) : socket_(fd) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool closed() const { return closed_; }

  void send(const json& message) const { write_all(fd(), dump_line(message) + '\n', "the worker"); }

  /// Nothing if the other side has gone or, without `wait`, if no whole line has come yet.
  std::optional<json> receive(bool wait) {
    std::array<char, 65536> block;
    while (!pending_.ends_with('\n')) {  // The sides take turns, so at most one line is under way.
      const ssize_t got = ::recv(fd(), block.data(), block.size(), wait ? 0 : MSG_DONTWAIT);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) {
        closed_ = got == 0 || errno != EAGAIN;
        return std::nullopt;
      }
      pending_.append(block.data(), static_cast<std::size_t>(got));
    }
    return json::parse(std::exchange(pending_, {}));
  }

 private:
  descriptor socket_;
  std::string pending_;
  bool closed_ = false;
};

class worker {
 public:
  using handler = std::function<json(const json&)>;

  /// `answer` runs in a forked child, or with `in_process` right inside `ask`.
  worker(handler answer, bool in_process) {
    if (in_process) {
      local_ = std::move(answer);
      return;
    }
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse();
    channel_ = channel(ends[0]);
    channel theirs(ends[1]);
    std::cout.flush();  // Or the child would print it again.
    std::fflush(nullptr);
    const pid_t supervisor = ::getpid();
    pid_ = ::fork();
    if (pid_ < 0) refuse();
    if (pid_ == 0) serve(theirs, answer, supervisor);
  }
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;

  /// An idle worker ends by itself, which lets tools that are attached to it finish.
  ~worker() {
    if (pid_ <= 0) return;
    if (busy_) ::kill(pid_, SIGKILL);
    ::shutdown(channel_.fd(), SHUT_RDWR);
    reap(0);
  }

  /// To poll; -1 in process.
  [[nodiscard]] int fd() const { return channel_.fd(); }

  void ask(const json& message) {
    if (local_) {
      local_answer_ = local_(message);
      return;
    }
    busy_ = true;
    try {
      channel_.send(message);
    } catch (const usage_error&) {
      // It has died, which `poll` will report.
    }
  }

  /// The answer if it has come, or {"died": how} if the worker has. Does not wait.
  std::optional<json> poll() {
    if (local_) return std::exchange(local_answer_, std::nullopt);
    if (std::optional<json> answer = channel_.receive(false)) {
      busy_ = false;
      return answer;
    }
    // Its own children may hold the socket open after it has gone.
    if (channel_.closed()) ::kill(pid_, SIGKILL);
    const std::optional<int> status = reap(channel_.closed() ? 0 : WNOHANG);
    if (!status) return std::nullopt;
    if (WIFSIGNALED(*status)) {
      return json{{"died", "was killed by signal " + std::to_string(WTERMSIG(*status)) + " (" +
                               ::strsignal(WTERMSIG(*status)) + ")"}};
    }
    return json{{"died", "exited with status " + std::to_string(WEXITSTATUS(*status))}};
  }

 private:
  [[noreturn]] static void refuse() {
    throw error(std::string("cannot start a worker process: ") + std::strerror(errno));
  }

  /// The child must not return into its copy of the caller's main, so it leaves by _exit.
  [[noreturn]] static void serve(channel& to_supervisor, const handler& answer, pid_t supervisor) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal_guard::enter_worker();
    try {
      while (::getppid() == supervisor) {
        const std::optional<json> message = to_supervisor.receive(true);
        if (!message) break;
        to_supervisor.send(answer(*message));
      }
    } catch (...) {
      ::_exit(exit_status::case_failed);
    }
    ::_exit(exit_status::success);
  }

  std::optional<int> reap(int flags) {
    int status = 0;
    pid_t ended = 0;
    do {
      ended = ::waitpid(pid_, &status, flags);
    } while (ended < 0 && errno == EINTR);
    if (ended == 0) return std::nullopt;
    pid_ = -1;
    return status;
  }

  handler local_;
  std::optional<json> local_answer_;
  channel channel_;
  pid_t pid_ = -1;
  bool busy_ = false;
};

}  // namespace gpubench::detail
