// Progress and notices.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>

#include <gpubench/measure/detail/host_device.hpp>
#include <gpubench/report/detail/progress.hpp>
#include <gpubench/report/detail/text.hpp>

#include "shared/files.hpp"

namespace gpubench::detail::tools::tuning {

/// One line that is redrawn on a terminal. A log gets a new one every ten seconds.
class status_line {
 public:
  explicit status_line(const terminal& io) : io_(io) {}
  status_line(const status_line&) = delete;
  status_line& operator=(const status_line&) = delete;
  ~status_line() { clear(); }

  void show(const std::string& text, double seconds_left) {
    if (steady_seconds() < next_at_) return;
    next_at_ = steady_seconds() + (io_.interactive ? 0.1 : 10);
    const std::string line =
        printable(text) + ", at most " + rough_duration(std::max(seconds_left, 0.0)) + " left";
    clear();
    io_.err << (io_.interactive ? cut(line, io_.columns - 1) : line + '\n') << std::flush;
  }

  void clear() const {
    if (io_.interactive) io_.err << "\r\x1b[K" << std::flush;
  }

  void notice(const std::string& text) const {
    clear();
    print_error(text, io_);
  }

 private:
  const terminal& io_;
  double next_at_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
