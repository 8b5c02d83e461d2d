// The clock on which rows can be set against one another.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include <gpubench/core/report.hpp>
#include <gpubench/stats/detail/estimate.hpp>
#include <gpubench/stats/detail/tick.hpp>

namespace gpubench::detail::tools {

/// The `stopped_by` of a row that was read from NVBench's own file.
inline constexpr std::string_view nvbench_mark = "NVBench";

inline bool by_nvbench(const measurement& row) { return row.stopped_by == nvbench_mark; }

inline bool misses_work(const measurement& row, timer_kind timer) {
  return timer == timer_kind::trace && row.has_warning("records-miss-work");
}

/// The row's times on `timer`, or null if it has none that saw all the work. A clock only ever adds
/// time, so one that read well below the headline has missed some.
inline const summary* reading_on(const measurement& row, timer_kind timer) {
  if (misses_work(row, timer)) return nullptr;
  if (row.timer == timer) return &row.time;
  if (timer == timer_kind::trace && row.has_warning("host-paced")) return nullptr;
  const auto found = std::ranges::find(row.clocks, timer, &clock_reading::timer);
  const bool sound = found != row.clocks.end() && found->time.median >= 0.95 * row.time.median;
  return sound ? &found->time : nullptr;
}

/// Of the clocks that every row holds, the one that most of them headline. Events win a tie, since
/// a row headlines them when its records are the less true. A clock at which some row only glanced
/// is the last resort.
inline std::optional<timer_kind> common_clock(std::span<const measurement* const> rows) {
  using enum timer_kind;
  std::optional<timer_kind> best;
  std::pair<bool, std::ptrdiff_t> best_merit{false, -1};
  for (const timer_kind timer : {calibrated, event, trace, graph, host}) {
    const auto holds = [&](const measurement* row) { return reading_on(*row, timer) != nullptr; };
    if (!std::ranges::all_of(rows, holds)) continue;
    const auto glanced = [&](const measurement* row) {
      return has_few_samples(*reading_on(*row, timer)) && !has_few_samples(row->time);
    };
    const std::pair merit{std::ranges::none_of(rows, glanced),
                          std::ranges::count(rows, timer, &measurement::timer)};
    if (merit > best_merit) {
      best = timer;
      best_merit = merit;
    }
  }
  return best;
}

/// On `timer`, or with none in common, on the row's own clock.
inline const summary& time_on(const measurement& row, std::optional<timer_kind> timer) {
  return !timer || row.timer == timer ? row.time : *reading_on(row, *timer);
}

/// The row's GPU, or another of its model; null on the host.
inline const device_info* device_of(const result& row, const run_context& context) {
  const auto found = std::ranges::find(context.devices, row.device, &device_info::name);
  return found == context.devices.end() ? nullptr : &*found;
}

/// The step of the row's times. Older files do not say, and get that of recent GPUs.
inline double tick_seconds_of(const result& row, const run_context& context) {
  if (row.device == host_device_name || row.timer == timer_kind::host) return 0;
  const device_info* const gpu = device_of(row, context);
  const double tick =
      gpu != nullptr && gpu->tick_seconds > 0 ? gpu->tick_seconds : gpu_tick_seconds;
  return tick / static_cast<double>(std::max<std::size_t>(row.batch, 1));
}

}  // namespace gpubench::detail::tools
