// Progress and notices.
#pragma once

#include <ostream>
#include <string>

#include <gpubench/core/detail/clock.hpp>
#include <gpubench/report/detail/progress.hpp>

#include "shared/files.hpp"

namespace gpubench::detail::tools {

class status_line {
 public:
  explicit status_line(const terminal& io) : io_(io) {}
  status_line(const status_line&) = delete;
  status_line& operator=(const status_line&) = delete;
  ~status_line() { draw({}); }

  /// On a terminal, in place of the line before.
  void draw(const std::string& line) const {
    if (io_.interactive) io_.err << "\r\x1b[K" << cut(line, io_.err_columns - 1) << std::flush;
  }

  /// May be called often. A log gets a line every ten seconds.
  void show(const std::string& text, double seconds_left) {
    if (steady_seconds() < next_at_) return;
    next_at_ = steady_seconds() + (io_.interactive ? 0.1 : 10);
    const std::string line =
        printable(text) + ", at most " + rough_duration(std::max(seconds_left, 0.0)) + " left";
    draw(line);
    if (!io_.interactive) io_.err << line << '\n' << std::flush;
  }

  void notice(const std::string& text) const {
    draw({});
    print_error(text, io_);
  }

 private:
  const terminal& io_;
  double next_at_ = 0;
};

}  // namespace gpubench::detail::tools
