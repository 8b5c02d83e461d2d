// A worker process that answers one request at a time, and never outlives its supervisor.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <alloca.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpubench/app/detail/keeper.hpp>
#include <gpubench/app/detail/signals.hpp>
#include <gpubench/core/detail/clock.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/hooks.hpp>
#include <gpubench/report/detail/file.hpp>
#include <gpubench/report/detail/json_text.hpp>

namespace gpubench::detail {

/// Lines over a socket.
class channel {
 public:
  explicit channel(int fd = -1) : socket_(fd) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool closed() const { return closed_; }

  void send(std::string line) const { write_all(fd(), line += '\n', "the worker"); }

  /// Nothing if the other side has gone or, without `wait`, if no whole line has come yet.
  std::optional<std::string> receive(bool wait) {
    std::array<char, 65536> block;
    std::size_t end = 0;
    while ((end = pending_.find('\n', searched_)) == std::string::npos) {
      searched_ = pending_.size();
      const ssize_t got = ::recv(fd(), block.data(), block.size(), wait ? 0 : MSG_DONTWAIT);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) {
        closed_ = got == 0 || errno != EAGAIN;
        return std::nullopt;
      }
      pending_.append(block.data(), static_cast<std::size_t>(got));
    }
    searched_ = 0;
    std::string line = std::exchange(pending_, pending_.substr(end + 1));
    line.resize(end);
    return line;
  }

 private:
  descriptor socket_;
  std::string pending_;
  std::size_t searched_ = 0;
  bool closed_ = false;
};

/// Takes a line that the supervisor will want if the worker dies before it answers.
using note_taker = std::function<void(const std::string&)>;

class worker {
 public:
  /// Returns a line of JSON. In process there is nobody to take notes.
  using handler = std::function<std::string(const json&, const note_taker&)>;

  /// `answer` runs in a forked child, or with `in_process` right inside `ask`. Given a `command`,
  /// the child becomes that program instead, which is to call `serve_if_summoned`.
  worker(handler answer, bool in_process, const std::vector<std::string>& command) {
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
    keeper_ = start_kept_worker(theirs.fd(), [&](const sigset_t& blocked) {
      signal_guard::enter_worker(blocked);
      if (!command.empty()) become(command, theirs.fd());
      // The stack's alignment moves times. Linux draws it anew for a program, but not for a fork.
      do_not_optimize(alloca(16 * static_cast<std::size_t>(::getpid() % 256 * 101 % 256)));
      serve(theirs, answer);
    });
    if (keeper_ < 0) refuse();
  }
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;

  ~worker() {
    dismiss();
    reap(0);
  }

  /// Returns unless this program was started as a worker.
  static void serve_if_summoned(const handler& answer) {
    const char* const socket = std::getenv(socket_variable);
    if (socket == nullptr) return;
    channel to_supervisor(parse_integer<int>(socket));
    // Neither is for the programs that its cases start.
    ::unsetenv(socket_variable);
    ::fcntl(to_supervisor.fd(), F_SETFD, FD_CLOEXEC);
    signal_guard::adapt_to_worker();
    serve(to_supervisor, answer);
  }

  /// Does not wait. An idle worker ends by itself, which lets tools that are attached to it finish.
  void dismiss() const {
    if (keeper_ <= 0) return;
    if (busy_) ::kill(keeper_, keeper_signal);
    ::shutdown(channel_.fd(), SHUT_RDWR);
  }

  /// To poll; -1 in process.
  [[nodiscard]] int fd() const { return channel_.fd(); }
  /// Since the last request.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  void ask(const json& message, double limit_seconds) {
    limit_seconds_ = limit_seconds;
    asked_at_ = steady_seconds();
    notes_.clear();
    if (local_) {
      local_answer_ = local_(message, nullptr);
      return;
    }
    busy_ = true;
    try {
      channel_.send(dump_line(message));
    } catch (const usage_error&) {
      // It has died, which `poll` will report.
    }
  }

  /// The answer if it has come, or {"died": how} if the worker has or is late. Does not wait.
  std::optional<json> poll() {
    if (local_) return json_builder::parse(std::exchange(local_answer_, {}));
    reap(WNOHANG);  // First, so that nothing that it wrote is missed.
    while (std::optional<std::string> line = channel_.receive(false)) {
      if (!line->starts_with(note_mark)) {
        busy_ = false;
        return json_builder::parse(*line);
      }
      notes_.push_back(line->substr(1));
    }
    if (channel_.closed()) reap(0);
    if (keeper_ <= 0) return json{{"died", ending()}};
    if (steady_seconds() - asked_at_ < limit_seconds_) return std::nullopt;
    return json{{"died", "was killed after " + exact_text(limit_seconds_) + " s (--kill-after)"},
                {"late", true}};
  }

 private:
  static constexpr char note_mark = '#';
  static constexpr const char* socket_variable = "GPUBENCH_WORKER_SOCKET";

  [[noreturn]] static void become(std::vector<std::string> command, int socket) {
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    ::fcntl(socket, F_SETFD, 0);
    ::setenv(socket_variable, std::to_string(socket).c_str(), 1);
    ::execv(words[0], words.data());
    std::perror(words[0]);
    ::_exit(exit_status::case_failed);
  }

  [[noreturn]] static void refuse() {
    throw error(std::string("cannot start a worker process: ") + std::strerror(errno));
  }

  /// The child must not return into its copy of the caller's main, so it leaves by _exit.
  [[noreturn]] static void serve(channel& to_supervisor, const handler& answer) {
    const note_taker note = [&](const std::string& line) { to_supervisor.send(note_mark + line); };
    try {
      while (const std::optional<std::string> line = to_supervisor.receive(true)) {
        to_supervisor.send(answer(json_builder::parse(*line), note));
      }
    } catch (...) {
      ::_exit(exit_status::case_failed);
    }
    ::_exit(exit_status::success);
  }

  void reap(int flags) {
    while (keeper_ > 0) {
      const pid_t ended = ::waitpid(keeper_, &status_, flags);
      if (ended == 0) return;
      if (ended > 0 || errno != EINTR) keeper_ = -1;
    }
  }

  [[nodiscard]] std::string ending() const {
    if (!WIFSIGNALED(status_)) return "exited with status " + std::to_string(WEXITSTATUS(status_));
    const int cause = WTERMSIG(status_);
    return "was killed by signal " + std::to_string(cause) + " (" + ::strsignal(cause) + ")" +
           (cause == SIGKILL ? ", as happens when the host's memory runs out" : "");
  }

  handler local_;
  std::string local_answer_;
  channel channel_;
  std::vector<std::string> notes_;
  pid_t keeper_ = -1;
  int status_ = 0;
  bool busy_ = false;
  double asked_at_ = 0;
  double limit_seconds_ = 0;
};

}  // namespace gpubench::detail
