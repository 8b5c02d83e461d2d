// The host's clock.
#pragma once

#include <ctime>

#include <gpubench/core/detail/build.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

// POSIX's clock, because <chrono> costs nvcc two seconds.
inline double steady_seconds() {
  const auto read = [] {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now;
  };
  static const std::time_t origin = read().tv_sec;  // Keeps nanoseconds exact in a double.
  const timespec now = read();
  return static_cast<double>(now.tv_sec - origin) + static_cast<double>(now.tv_nsec) / 1e9;
}

inline void sleep_seconds(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  const timespec span{whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)};
  nanosleep(&span, nullptr);
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
