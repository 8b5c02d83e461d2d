// Clears up after this process, should it be killed outright.
#pragma once

#include <string>

#include <sys/types.h>

#include <gpubench/report/detail/file.hpp>

namespace gpubench::detail::tools {

/// A shell that leads a new process group, and waits for a pipe that only our death closes.
class warden {
 public:
  /// It then runs `script`, with `argument` as $0.
  explicit warden(const char* script, const std::string& argument = "gpubench");
  warden(const warden&) = delete;
  warden& operator=(const warden&) = delete;
  /// Kills its whole group, and the script is never run.
  ~warden();

  [[nodiscard]] pid_t group() const { return group_; }

 private:
  descriptor lifeline_;
  pid_t group_ = 0;
};

}  // namespace gpubench::detail::tools
