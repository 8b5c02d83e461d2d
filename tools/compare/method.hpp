// How much of a change may lie in how the two rows were measured, and not in their code.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include <gpubench/stats/detail/estimate.hpp>

#include "shared/clocks.hpp"
#include "shared/lists.hpp"

namespace gpubench::detail::tools {

/// A row, and the run that holds it.
struct sourced_row {
  const result& row;
  const report& run;
};

/// In log(time), from the first row to the second.
struct method_effect {
  double most_rise = 0;
  double most_fall = 0;
  bool never_same = false;  ///< The two rows answer different questions.
  strings advice{};

  void add(double rise, double fall, std::string fix) {
    most_rise += rise;
    most_fall += fall;
    advice.push_back(std::move(fix));
  }
};

/// From before `cold` left dirty lines. Files have held their GPU's tick ever since.
inline bool by_older_method(const sourced_row& side) {
  const result& row = side.row;
  if (row.device == host_device_name || row.cache == cache_mode::clean) return false;
  if (row.cache == cache_mode::cold) return !row.dirty_share;
  const device_info* const gpu = device_of(row, side.run.context);
  return gpu == nullptr || !(gpu->tick_seconds > 0);
}

/// Whether the two rows' caches were treated under one name, or in one way.
inline bool same_cache(const sourced_row& one, const sourced_row& other) {
  const auto clean = [](const sourced_row& side) {
    return side.row.cache == cache_mode::clean ||
           (side.row.cache == cache_mode::cold && by_older_method(side));
  };
  return one.row.cache == other.row.cache || (clean(one) && clean(other));
}

/// A benchmark's own `sustain_seconds` shows only in the load.
inline bool sustained(const sourced_row& side) {
  const auto sustains = [](const auto& setting) {
    return setting.first == "sustain" && setting.second != "0";
  };
  return side.row.load_seconds >= 1 || std::ranges::any_of(side.run.context.settings, sustains);
}

/// A contender that ran at the clock that its own load settles at.
inline bool measured_apart(const sourced_row& side) {
  const result& row = side.row;
  const bool last = &row == &side.run.results.back();
  const bool is_baseline = !last && (&row)[1].versus && (&row)[1].versus->baseline == row.name;
  return (row.versus || is_baseline) && (row.has_warning("throttled") || sustained(side));
}

/// What it takes, at worst, to write back most of L2.
inline double write_back_seconds(const sourced_row& side) {
  const device_info* const gpu = device_of(side.row, side.run.context);
  const bool known = gpu != nullptr && gpu->l2_bytes > 0 && gpu->peak_bytes_per_second > 0;
  return known ? 0.6 * static_cast<double>(gpu->l2_bytes) / gpu->peak_bytes_per_second : unbounded;
}

/// NVBench's flush leaves all of L2 dirty, it loads the GPU for longer, and it hides the host's
/// work unless told otherwise. The bounds are the most that was measured on an H100.
inline method_effect effect_of_leaving_nvbench(const sourced_row& theirs, const sourced_row& ours) {
  const result& was = theirs.row;
  const result& is = ours.row;
  double rise = 0.03;
  double fall = 0.03;
  if (is.device != host_device_name) {
    const double shift = std::min(0.5, (write_back_seconds(ours) + 1e-6) / was.time.median);
    const double clocks = is.gpu.sm_clock_hz && was.gpu.sm_clock_hz
                              ? std::log(*is.gpu.sm_clock_hz / *was.gpu.sm_clock_hz)
                              : 0;
    rise += std::log1p(shift) + std::max(-clocks, 0.0);
    fall += -std::log1p(-shift) + std::max(clocks, 0.0);
    if (is.has_warning("escaped-work") || is.has_warning("host-paced")) rise = unbounded;
  }
  return {rise, fall, true, {"NVBench and gpubench measure differently; measure both with one"}};
}

/// The bounds are the most that was measured on an H100.
inline method_effect effect_of_upgrade(const sourced_row& older, const sourced_row& newer,
                                       std::optional<timer_kind> timer) {
  const result& was = older.row;
  const result& is = newer.row;
  const double seconds = time_on(was, timer).median;
  method_effect effect;
  if (is.dirty_share > 0.0) {
    effect.never_same = true;
    effect.add(std::log1p(std::min(0.35, write_back_seconds(newer) / seconds) + 0.01), 0,
               "the older gpubench's cold left no dirty lines in L2; run the newer with --cache "
               "clean, or measure both with one version");
  }
  const auto newly = [&](const char* code) {
    return is.has_warning(code) && !was.has_warning(code);
  };
  if (newly("escaped-work")) {
    effect.add(unbounded, 0,
               "the older gpubench may have missed the work that escapes; measure both with one "
               "version");
  } else if (newly("host-paced") ||
             (is.pacing == pacing_mode::ungated && was.pacing != pacing_mode::ungated)) {
    effect.add(unbounded, 0,
               "the older gpubench hid the host's time in the body; run the newer with --host-time "
               "hidden, or measure both with one version");
  }
  if (measured_apart(newer)) {
    effect.add(std::log(1.5), std::log(1.5),
               "the older gpubench ran sustained contenders in turns, at one clock; measure both "
               "with one version");
  } else if (sustained(newer) && !is.gpu.throttle_reasons.empty() && !is.has_warning("throttled")) {
    effect.add(std::log(1.25), std::log(1.25),
               "the older gpubench may have sampled only part of the clock's swing; measure both "
               "with one version");
  }
  if (timer == timer_kind::event || timer == timer_kind::graph) {
    const double less = 0.7e-6 / static_cast<double>(std::max<std::size_t>(is.batch, 1));
    effect.add(0, -std::log1p(-std::min(less / seconds, 1.0)),
               "the older gpubench's events read up to 0.7 µs more; measure both with one version");
  }
  return effect;
}

inline method_effect effect_of_methods(const sourced_row& before, const sourced_row& after,
                                       std::optional<timer_kind> timer) {
  method_effect effect;
  if (by_nvbench(before.row) && !by_nvbench(after.row)) {
    effect = effect_of_leaving_nvbench(before, after);
  } else if (by_nvbench(after.row) && !by_nvbench(before.row)) {
    effect = effect_of_leaving_nvbench(after, before);
    std::swap(effect.most_rise, effect.most_fall);
  } else if (by_older_method(before) && !by_older_method(after)) {
    effect = effect_of_upgrade(before, after, timer);
  } else if (by_older_method(after) && !by_older_method(before)) {
    effect = effect_of_upgrade(after, before, timer);
    std::swap(effect.most_rise, effect.most_fall);
  }
  if (before.row.has_warning("mean-only") != after.row.has_warning("mean-only")) {
    // A median lies within one standard deviation of the mean.
    const summary& time = (before.row.has_warning("mean-only") ? before : after).row.time;
    const double apart = std::log1p(time.stddev / time.mean);
    effect.add(apart, apart, "one time is a mean and the other a median; measure both again");
  }
  const auto unseen = [&](const result& row) {
    return misses_work(row, timer.value_or(row.timer)) ? unbounded : 0;
  };
  if (unseen(before.row) + unseen(after.row) > 0) {
    effect.add(unseen(before.row), unseen(after.row),
               "the trace clock missed part of the work; measure with --timer auto");
  }
  return effect;
}

}  // namespace gpubench::detail::tools
