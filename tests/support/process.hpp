// Runs programs as a user would, in a folder of the test's own.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/// A new folder, removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder() {
    std::string name = std::filesystem::temp_directory_path() / "gpubench-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

  /// Returns the file's path.
  std::string write(const std::string& name,
                    const std::string& text) const {  // NOLINT(*-nodiscard)
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path_ / name, std::ios::binary).rdbuf();
    return text.str();
  }

  [[nodiscard]] bool has(const std::string& name) const { return exists(path_ / name); }

 private:
  std::filesystem::path path_;
};

struct finished_process {
  int status = 0;  ///< The exit status, or minus the signal that killed it.
  std::string out;
  std::string err;
};

/// A program, looked up on PATH, in a process group of its own.
class process {
 public:
  explicit process(std::vector<std::string> command, const std::filesystem::path& folder = ".") {
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (std::string& argument : command) argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, (logs_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, 2, (logs_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
    posix_spawnattr_t group;
    posix_spawnattr_init(&group);
    posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP);
    const int problem = posix_spawnp(&pid_, argv[0], &files, &group, argv.data(), environ);
    posix_spawnattr_destroy(&group);
    posix_spawn_file_actions_destroy(&files);
    if (problem != 0) throw std::runtime_error("cannot start " + command[0]);
  }
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process() {
    if (waited_) return;
    ::kill(-pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  finished_process wait() {
    int status = 0;
    ::waitpid(pid_, &status, 0);
    waited_ = true;
    return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), logs_.read("out"),
            logs_.read("err")};
  }

 private:
  scratch_folder logs_;
  pid_t pid_ = 0;
  bool waited_ = false;
};

inline finished_process run_program(const std::filesystem::path& path,
                                    std::vector<std::string> arguments = {},
                                    const std::filesystem::path& folder = ".") {
  arguments.insert(arguments.begin(), path);
  return process(std::move(arguments), folder).wait();
}

inline bool on_path(const std::string& name) {
  return run_program("sh", {"-c", "command -v \"$0\"", name}).status == 0;
}

/// Whether `condition` came true within a generous time.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}
