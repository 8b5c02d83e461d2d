// What a person sees while a run goes on.
#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <gpubench/app/detail/request.hpp>
#include <gpubench/core/detail/clock.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/console.hpp>
#include <gpubench/report/detail/progress.hpp>

namespace gpubench::detail {

/// A reader who has gone away, as `head` does, is no reason to stop measuring.
inline void print(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

inline std::size_t columns_of(int fd) {
  winsize size{};
  return ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

class display {
 public:
  explicit display(const request& asked)
      : quiet_(asked.quiet),
        live_(!asked.quiet && ::isatty(STDERR_FILENO) != 0),
        line_per_case_(!asked.quiet && !live_ && asked.progress) {}
  display(const display&) = delete;
  display& operator=(const display&) = delete;
  ~display() { clear_progress(); }

  /// Printed even when quiet.
  void notice(const std::string& text) {
    clear_progress();
    print(stderr, printable(text) + '\n');
  }

  void begin(const run_context& context, std::size_t total, std::size_t resumed) {
    total_ = total;
    started_ = flushed_at_ = steady_seconds();
    if (quiet_) return;
    print(stdout, describe(context));
    if (resumed > 0)
      print(stdout, fmt::format("Resumed: {} cases kept, {} to run\n", resumed, total));
  }

  void case_started(std::string label) {
    label_ = std::move(label);
    refresh();
  }

  void refresh() {
    if (!live_ || (drawn_ && steady_seconds() - drawn_at_ < 0.1)) return;
    print(stderr, "\r" + progress_line(columns_of(STDERR_FILENO) - 1) + "\x1b[K");
    drawn_ = true;
    drawn_at_ = steady_seconds();
  }

  void case_ended(std::span<const result> rows) {
    ++done_;
    label_ = case_label(rows.front().benchmark, rows.front().axes);
    if (line_per_case_) print(stderr, progress_line(200) + '\n');
    add(rows);
  }

  /// A table is printed when its benchmark ends, so that its columns line up; a long benchmark's
  /// comes in parts.
  void add(std::span<const result> rows) {
    for (const result& row : rows) {
      if (quiet_ && row.status == result_status::failed) {
        notice("failed: " + row_label(row) + ": " + row.reason);
      }
    }
    if (quiet_) return;
    if (!pending_.empty() && pending_.back().benchmark != rows.front().benchmark) flush();
    pending_.insert(pending_.end(), rows.begin(), rows.end());
    if (steady_seconds() - flushed_at_ > 30) flush();
  }

  void end(std::span<const result> rows) {
    flush();
    if (quiet_) return;
    const auto count = [&](result_status status) {
      return std::ranges::count(rows, status, &result::status);
    };
    print(stdout,
          fmt::format("\n{} measured, {} skipped, {} failed in {}\n", count(result_status::ok),
                      count(result_status::skipped), count(result_status::failed),
                      format_seconds(steady_seconds() - started_)));
  }

 private:
  [[nodiscard]] std::string progress_line(std::size_t columns) const {
    return progress_text(done_, total_, steady_seconds() - started_, label_, columns);
  }

  void clear_progress() {
    if (drawn_) print(stderr, "\r\x1b[K");
    drawn_ = false;
  }

  void flush() {
    clear_progress();
    if (!pending_.empty()) print(stdout, '\n' + to_console(pending_, columns_of(STDOUT_FILENO)));
    pending_.clear();
    flushed_at_ = steady_seconds();
  }

  bool quiet_;
  bool live_;
  bool line_per_case_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::string label_;
  std::vector<result> pending_;
  double started_ = 0;
  double flushed_at_ = 0;
  double drawn_at_ = 0;
  bool drawn_ = false;
};

}  // namespace gpubench::detail
