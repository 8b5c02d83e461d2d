// Makes one row of what several processes measured.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <gpubench/app/detail/pooled_times.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/measure/detail/device.hpp>
#include <gpubench/report/detail/table.hpp>
#include <gpubench/stats/paired.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail {

/// One row, as some processes left it.
using row_parts = std::vector<const result*>;

/// Null if the process did not read that clock.
inline const summary* time_by(const result& part, timer_kind clock) {
  if (part.timer == clock) return &part.time;
  const auto found = std::ranges::find(part.clocks, clock, &clock_reading::timer);
  return found == part.clocks.end() ? nullptr : &found->time;
}

inline std::vector<summary> times_by(const row_parts& parts, timer_kind clock) {
  std::vector<summary> times;
  for (const result* part : parts) {
    if (const summary* time = time_by(*part, clock)) times.push_back(*time);
  }
  return times;
}

/// Of the headline clocks, the one that most processes read, and then that most headlined. A tie
/// goes against the records, which can miss work.
inline timer_kind common_clock(const row_parts& parts) {
  std::map<timer_kind, std::size_t> votes;
  for (const result* part : parts) ++votes[part->timer];
  std::tuple<std::size_t, std::size_t, timer_kind> best{};
  for (const auto& [clock, count] : votes) {
    best = std::max(best, {times_by(parts, clock).size(), count, clock});
  }
  return std::get<timer_kind>(best);
}

inline std::string share_of_processes(std::size_t some, std::size_t all) {
  return some == all ? "" : fmt::format(" (in {} of {} processes)", some, all);
}

/// Any process's warning stands, except those that a test of its samples now and then gives by
/// chance: over many processes, every row would have one.
inline std::vector<warning> pooled_warnings(const row_parts& parts) {
  constexpr std::array<std::string_view, 4> by_chance{"budget", "drift", "two-clusters",
                                                      "heavy-tail"};
  name_index codes;
  std::vector<warning> all;
  for (const result* part : parts) {
    for (const warning& entry : part->warnings) {
      if (codes(entry.code) == all.size()) all.push_back(entry);
    }
  }
  std::vector<warning> kept;
  for (const warning& entry : all) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        parts, [&](const result* part) { return part->has_warning(entry.code); }));
    if (2 * count < parts.size() && std::ranges::count(by_chance, entry.code) > 0) continue;
    kept.push_back({entry.code, entry.message + share_of_processes(count, parts.size())});
  }
  return kept;
}

/// A metric's value in one process, and the time that it may derive from.
struct metric_reading {
  double value;
  double seconds;
};

/// What every process derived from its time, as a rate or in proportion, follows the row's time.
inline double pooled_metric(const std::vector<metric_reading>& readings, double seconds) {
  std::vector<double> values(readings.size());
  for (const int power : {0, -1, 1}) {
    std::ranges::transform(readings, values.begin(), [&](const metric_reading& one) {
      return one.value * std::pow(seconds / one.seconds, power);
    });
    const auto agrees = [&](double value) {
      return std::isfinite(value) && std::abs(value - values[0]) <= 1e-12 * std::abs(value);
    };
    if (std::ranges::all_of(values, agrees)) return values[0];
  }
  std::ranges::transform(readings, values.begin(), &metric_reading::value);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values.empty() ? std::numeric_limits<double>::quiet_NaN() : median_of(values);
}

inline std::vector<metric> pooled_metrics(const row_parts& parts,
                                          std::vector<metric> result::* list, double seconds) {
  name_index names;
  std::vector<metric> all;
  std::vector<std::vector<metric_reading>> readings;
  for (const result* part : parts) {
    for (const metric& entry : part->*list) {
      const std::size_t place = names(entry.name);
      if (place == all.size()) all.push_back(entry);
      readings.resize(all.size());
      readings[place].push_back({entry.value, part->time.median});
    }
  }
  for (std::size_t i = 0; i < all.size(); ++i) all[i].value = pooled_metric(readings[i], seconds);
  return all;
}

inline double tick_of(const result& row, timer_kind clock, double tick_seconds) {
  return clock == timer_kind::host ? 0 : tick_seconds / static_cast<double>(row.batch);
}

/// What cannot be pooled, such as the kernels and the GPU's condition, is the middle process's.
inline result pooled_measurement(row_parts parts, double tick_seconds) {
  const timer_kind clock = common_clock(parts);
  const std::vector<warning> warnings = pooled_warnings(parts);
  std::erase_if(parts, [&](const result* part) { return time_by(*part, clock) == nullptr; });
  const auto pooled = [&](timer_kind by) {
    return pooled_times(times_by(parts, by), tick_of(*parts[0], by, tick_seconds));
  };
  const summary time = pooled(clock);
  result row = *std::ranges::min(parts, {}, [&](const result* part) {
    return std::pair(part->timer != clock, std::abs(part->time.median - time.median));
  });
  row.time = time;
  row.warnings = warnings;
  row.metrics = pooled_metrics(parts, &result::metrics, time.median);
  row.counters = pooled_metrics(parts, &result::counters, time.median);
  std::erase_if(row.clocks, [&](const clock_reading& reading) {
    return times_by(parts, reading.timer).size() < parts.size();
  });
  for (clock_reading& reading : row.clocks) reading.time = pooled(reading.timer);
  row.samples.clear();
  row.measuring_seconds = 0;
  for (const result* part : parts) {
    row.process_medians.push_back(time_by(*part, clock)->median);
    row.measuring_seconds += part->measuring_seconds;
    row.verified = row.verified && part->verified;
    if (part->timer != clock) continue;  // A process keeps only its headline's samples.
    row.samples.insert(row.samples.end(), part->samples.begin(), part->samples.end());
  }
  return row;
}

/// `parts` has a place for each process, which is null where it left no such row. A failure in any
/// is the row's: a race need not show every time.
inline result pooled_row(const row_parts& parts, std::size_t asked, double tick_seconds) {
  std::map<result_status, row_parts> by_status;
  for (const result* part : parts) {
    if (part != nullptr) by_status[part->status].push_back(part);
  }
  const row_parts& failed = by_status[result_status::failed];
  const row_parts& skipped = by_status[result_status::skipped];
  const row_parts& measured = by_status[result_status::ok];
  if (!failed.empty() || measured.empty()) {
    const row_parts& ended = failed.empty() ? skipped : failed;
    result row = *ended[0];
    row.reason += share_of_processes(ended.size(), parts.size());
    return row;
  }
  result row = pooled_measurement(measured, tick_seconds);
  if (const std::size_t count = row.process_medians.size(); count < asked) {
    const std::string why = !skipped.empty()          ? "skipped it: " + skipped[0]->reason
                            : count < measured.size() ? "lacked its clock; choose one with --timer"
                                                      : "did not get to it";
    row.warnings.push_back(
        {"few-processes",
         fmt::format("only {} of {} processes timed it; the rest {}", count, asked, why)});
  }
  return row;
}

inline comparison standing(const result& part) {
  return part.versus.value_or(comparison{.baseline = part.name});
}

/// A baseline and a contender, as some processes left them.
using part_pairs = std::vector<std::pair<const result*, const result*>>;

/// From each process in which both were measured in one comparison, whatever its baseline was.
inline part_pairs compared_parts(const row_parts& baseline, const row_parts& contender) {
  part_pairs pairs;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    if (baseline[i] == nullptr || contender[i] == nullptr) continue;
    const result& first = *baseline[i];
    const result& second = *contender[i];
    if (first.status != result_status::ok || second.status != result_status::ok) continue;
    if (standing(first).baseline == standing(second).baseline) pairs.emplace_back(&first, &second);
  }
  return pairs;
}

inline std::vector<double> process_speedups(const part_pairs& pairs, timer_kind clock) {
  std::vector<double> speedups;
  for (const auto& [first, second] : pairs) {
    if (second->timer == clock) {
      speedups.push_back(standing(*second).speedup / standing(*first).speedup);
    } else if (time_by(*first, clock) != nullptr && time_by(*second, clock) != nullptr) {
      speedups.push_back(
          speedup_of(time_by(*first, clock)->median, time_by(*second, clock)->median));
    }
  }
  return speedups;
}

/// The factor from the speed-up to the ends of its interval, in each process that ran the two
/// apart. Contenders that took turns share one load.
inline std::vector<double> factors_apart(const part_pairs& pairs) {
  std::vector<double> factors;
  for (const auto& [first, second] : pairs) {
    const std::optional<comparison>& versus = second->versus;
    if (versus && first->load_seconds != second->load_seconds) {
      factors.push_back(versus->high / versus->speedup);
    }
  }
  return factors;
}

/// The step of `row`'s clock that a `speedup` must exceed. Tracing can make it finer than the
/// device's, which only the processes knew: so a difference that most of them found needs none.
inline double resolution_for(double speedup, const result& row, const part_pairs& pairs,
                             double tick_seconds) {
  const verdict_kind difference = speedup > 1 ? verdict_kind::faster : verdict_kind::slower;
  const auto found = std::ranges::count_if(pairs, [&](const auto& pair) {
    const comparison own = standing(*pair.second);
    return pair.second->timer == row.timer && own.baseline == pair.first->name &&
           own.verdict == difference;
  });
  if (2 * found > std::ssize(pairs)) return 0;
  return device_traits{tick_seconds, tick_seconds}.resolution_seconds(row.timer, row.batch);
}

/// Sets row `own` against the first of its comparison that no process has failed.
inline std::optional<comparison> pooled_versus(const std::vector<result>& rows,
                                               const std::vector<row_parts>& parts, std::size_t own,
                                               double tick_seconds) {
  const result& row = rows[own];
  for (std::size_t base = 0; base < own; ++base) {
    if (rows[base].status != result_status::ok) continue;
    const part_pairs pairs = compared_parts(parts[base], parts[own]);
    const std::vector<double> speedups = process_speedups(pairs, row.timer);
    if (speedups.empty()) continue;
    if (speedups.size() == 1) {
      return row.versus && row.versus->baseline == rows[base].name ? row.versus : std::nullopt;
    }
    const double tick = tick_of(row, row.timer, tick_seconds) / rows[base].time.median;
    const summary all = between_processes(speedups, tick);
    comparison found{rows[base].name, all.median, all.low, all.high};
    // Every process runs them in the same order, so no spread shows what a warming chip does.
    const std::vector<double> apart = factors_apart(pairs);
    const double factor = apart.empty() ? 1 : median_of(apart);
    const double resolution = resolution_for(found.speedup, row, pairs, tick_seconds);
    found.low = std::min(found.low, found.speedup / factor);
    found.high = std::max(found.high, found.speedup * factor);
    found.verdict = verdict_of(found, resolution / rows[base].time.median,
                               apart.empty() ? least_difference : least_difference_apart);
    return found;
  }
  return std::nullopt;
}

/// The rows of a case, from those that each of its processes left. One that was given up
/// has fewer processes than were `asked` for.
inline std::vector<result> pooled_case(std::span<const std::vector<result>> processes,
                                       std::size_t asked, double tick_seconds) {
  name_index names;
  std::vector<row_parts> parts;
  std::vector<bool> contends;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    for (const result& part : processes[i]) {
      // Names that differ only in bytes that are no UTF-8 arrive alike.
      std::string key = part.name;
      std::size_t place = names(key);
      while (place < parts.size() && parts[place][i] != nullptr) place = names(key += '\xFF');
      if (place == parts.size()) parts.emplace_back(processes.size());
      contends.resize(parts.size());
      parts[place][i] = &part;
      if (part.versus) contends[place] = true;
    }
  }
  std::vector<result> rows;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    rows.push_back(pooled_row(parts[i], asked, tick_seconds));
    if (!contends[i] || rows[i].status != result_status::ok) continue;
    rows[i].versus = pooled_versus(rows, parts, i, tick_seconds);
  }
  return rows;
}

}  // namespace gpubench::detail
