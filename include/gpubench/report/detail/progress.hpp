// The progress line.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <gpubench/report/detail/text.hpp>

namespace gpubench::detail {

/// "4 s", "12 min", "3.5 h": no more exact than an estimate deserves.
inline std::string rough_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

/// "[3/12] sort N=2^20, 4 s left", without a line end. The label gives way first.
inline std::string progress_text(std::size_t done, std::size_t total, double elapsed_seconds,
                                 std::string_view label, std::size_t columns) {
  const std::string count = fmt::format("[{}/{}] ", done, total);
  std::string left;
  if (done > 0 && done < total) {
    const double to_do = static_cast<double>(total - done) / static_cast<double>(done);
    left = ", " + rough_duration(elapsed_seconds * to_do) + " left";
  }
  const std::size_t room = columns - std::min(columns, count.size() + left.size());
  return std::string(head_of(count + cut(printable(label), room) + left, columns));
}

}  // namespace gpubench::detail
