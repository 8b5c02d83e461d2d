// Diagnoses: reasons to doubt a time, each with its fix.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gpubench/core/measurement.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/units.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail {

using diagnosis = std::optional<warning>;

inline std::string percent_text(double share) { return significant(100 * share, 2) + "%"; }

/// The first third of the samples and the last disagree, by more than chance and `least_seconds`.
inline diagnosis drift(std::span<const double> samples, double least_seconds) {
  const std::size_t third = samples.size() / 3;
  if (third < min_interval_samples) return std::nullopt;
  const summary early = summarize(samples.first(third));
  const summary late = summarize(samples.last(third));
  const double change = late.median - early.median;
  const bool overlap = early.low <= late.high && late.low <= early.high;
  if (overlap || std::abs(change) <= std::max(0.02 * early.median, least_seconds)) {
    return std::nullopt;
  }
  return warning{"drift", "times went from " + format_seconds(early.median) + " to " +
                              format_seconds(late.median) +
                              " while sampling; use --sustain, or add a reset hook"};
}

/// The middle of the sorted samples holds a gap that is most of their spread.
inline diagnosis two_clusters(std::span<const double> samples, double least_seconds) {
  const std::size_t n = samples.size();
  if (n < 16) return std::nullopt;
  const std::vector<double> sorted = sorted_copy(samples);
  const std::size_t smallest_cluster = std::max<std::size_t>(n * 15 / 100, 4);
  const std::size_t strays = n / 25;  // That may lie in the gap.
  std::size_t split = smallest_cluster;
  const auto gap_at = [&](std::size_t i) { return sorted[i + strays] - sorted[i - 1]; };
  for (std::size_t i = split; i + strays + smallest_cluster <= n; ++i) {
    if (gap_at(i) > gap_at(split)) split = i;
  }
  const double spread = sorted_quantile(sorted, 0.9) - sorted_quantile(sorted, 0.1);
  if (gap_at(split) <= std::max(0.6 * spread, least_seconds)) {
    return std::nullopt;
  }
  const std::span<const double> all(sorted);
  return warning{"two-clusters",
                 "times cluster at " + format_seconds(median_of(all.first(split))) + " and " +
                     format_seconds(median_of(all.subspan(split))) +
                     ", so the median says little; look for state that changes between runs"};
}

inline diagnosis stopped_by_budget(const measurement& m) {
  if (m.stopped_by != "budget") return std::nullopt;
  std::string message = "stopped by the budget after " + std::to_string(m.time.count) + " samples";
  if (m.time.count >= min_interval_samples && m.time.median > 0) {
    message += ", at ±" + percent_text(median_margin(m.time) / m.time.median);
  }
  return warning{"budget", message + "; raise --budget for more"};
}

inline diagnosis throttled(const gpu_condition& now, double rested_hz) {
  const double hz = now.sm_clock_hz.value_or(rested_hz);
  const bool slowed = hz < 0.95 * rested_hz;
  // NVML goes on naming a reason for a while after the clock is back.
  const bool held_back = !now.throttle_reasons.empty() && (rested_hz == 0 || hz < 0.98 * rested_hz);
  if (!slowed && !held_back) return std::nullopt;
  std::string message = slowed ? "the SM clock fell from " + format_rate(rested_hz, "Hz") + " to " +
                                     format_rate(hz, "Hz")
                               : "the GPU is holding its clock back";
  if (!now.throttle_reasons.empty()) message += " (" + join(now.throttle_reasons, ", ") + ")";
  return warning{"throttled", message + "; use --sustain for the settled time"};
}

inline diagnosis above_peak(const result& row, double peak_bytes_per_second) {
  const double moved_bytes =
      std::max(row.work.read_bytes + row.work.written_bytes, row.work.input_bytes);
  if (peak_bytes_per_second <= 0 || moved_bytes <= peak_bytes_per_second * row.time.median) {
    return std::nullopt;
  }
  return warning{"above-peak",
                 row.cache == cache_mode::rotate
                     ? "faster than the card's memory even with rotate; check the declared bytes"
                     : "faster than the card's memory, so L2 served part of it; use --cache "
                       "rotate, or check the declared bytes"};
}

// What the way of measuring has to say.

inline warning host_paced_warning() {
  return {"host-paced",
          "the body synchronises, is slow on the host or overfills the queue, so its time includes "
          "the host's; allocate and synchronise outside it"};
}

inline warning escaped_warning() {
  return {"escaped-work",
          "work ran outside the benchmark's stream, and was counted; launch on the stream, or join "
          "it with cudaStreamWaitEvent"};
}

inline warning records_miss_warning(timer_kind headline) {
  return {"records-miss-work",
          std::string("CUPTI's records miss part of the body (a conditional graph, a device-side "
                      "launch or a host function); ") +
              (headline == timer_kind::trace ? "use --timer event for the whole time"
                                             : "this time is the whole, by events")};
}

inline warning no_trace_warning(const std::string& why) {
  return {"no-trace", "timed without CUPTI, which reads about 3 µs high: " + why};
}

inline warning debug_build_warning() {
  return {"debug-build", "the device code was compiled with -G; rebuild without it"};
}

inline warning unoptimised_warning() {
  return {"debug-build",
          "the benchmark's file was compiled without optimisation; rebuild with -O2, or with "
          "CMAKE_BUILD_TYPE=Release"};
}

inline warning shared_gpu_warning(std::size_t others) {
  return {"shared-gpu", std::to_string(others) +
                            (others == 1 ? " other process is" : " other processes are") +
                            " using this GPU; stop them or choose another with -d"};
}

inline warning cold_batch_warning() {
  return {"cold-batch", "only the first run of each batch is cold; use --cache warm or rotate"};
}

inline warning small_rotation_warning() {
  return {"small-rotation", "even the most copies of this data fit in L2; use --cache cold"};
}

inline warning short_host_warning() {
  return {"too-short", "reading the clock is a large part of this time; use --batch"};
}

}  // namespace gpubench::detail
