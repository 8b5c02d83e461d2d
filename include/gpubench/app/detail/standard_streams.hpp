// Printing that never stops a run, and the check afterwards that none of it was lost.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <iostream>
#include <limits>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <gpubench/report/detail/file.hpp>
#include <gpubench/report/detail/json_text.hpp>

namespace gpubench::detail {

/// Or the next file to be opened would take a closed stream's number, and all that is printed.
inline void fill_closed_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

inline void print(std::FILE* stream, std::string_view text) {
  const std::string valid = as_utf8(text);
  std::fwrite(valid.data(), 1, valid.size(), stream);
  std::fflush(stream);
}

/// Throws if something did not reach standard output. A reader who has gone away, as `head` does,
/// did not want it.
inline void require_all_printed() {
  std::cout.flush();
  std::fflush(stdout);
  if (std::ferror(stdout) == 0) return;
  std::clearerr(stdout);
  // A stream keeps no cause, so ask for it again.
  const int cause = ::write(STDOUT_FILENO, "\n", 1) < 0 ? errno : EIO;
  if (cause != EPIPE) fail_file("write", "standard output", cause);
}

/// A file or a pipe has no width to fit.
inline std::size_t columns_of(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0) return std::numeric_limits<int>::max();
  return size.ws_col > 0 ? size.ws_col : 100;
}

}  // namespace gpubench::detail
