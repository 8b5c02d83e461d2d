// The gpubench command.
#include <iostream>

#include <sys/ioctl.h>
#include <unistd.h>

#include "verbs.hpp"

int main(int argc, char** argv) {
  namespace tools = gpubench::detail::tools;
  tools::terminal io{.out = std::cout, .err = std::cerr};
  io.interactive = ::isatty(STDERR_FILENO) != 0;
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) io.columns = size.ws_col;
  return tools::run_command({argv + 1, argv + argc}, io);
}
