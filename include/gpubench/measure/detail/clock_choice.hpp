// `--timer auto`: reads the records and the calibrated events, and finds the truer.
#pragma once

#include <algorithm>
#include <cstddef>

#include <gpubench/measure/detail/sampler.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// By how much the records' median exceeds that `end` of the calibrated times and their error, as a
/// sum of the bodies' relative differences.
inline double tracing_excess(const sampler& samples, double summary::* end, double error_seconds) {
  double excess = 0;
  for (const series& body : samples.bodies()) {
    const double traced = std::max(median_of(body.times(timer_kind::trace)), error_seconds);
    excess += 1 - (summarize(body.times(timer_kind::calibrated)).*end + error_seconds) / traced;
  }
  return excess;
}

/// Tracing comes first. For a quick body it goes on at length, as it usually wins and switching
/// it costs as much as several samples.
inline timer_kind truer_clock(sampler& samples, const pacer& rounds, const stopping_rule& stop,
                              const options& how) {
  const auto only_events_see_all = [&] {
    const auto paced = [&](const method& found) {
      return how.host_time != host_time_mode::hidden && host_paced(found, how.timer);
    };
    const auto miss = [&](const series& body) { return body.records_miss_work(rounds.traits()); };
    return std::ranges::any_of(rounds.found(), paced) ||
           std::ranges::any_of(samples.bodies(), miss);
  };
  const bool slow = rounds.sizer().sample_seconds() > 500e-6;
  samples.until_content(timer_kind::trace, slow ? min_interval_samples : max_samples, [&] {
    const bool enough = samples.count(timer_kind::trace) >= min_interval_samples;
    return stop.elapsed() > stop.seconds_left() / 2 ||
           (enough && (stop.elapsed() > 0.02 || only_events_see_all()));
  });
  if (only_events_see_all()) return timer_kind::calibrated;

  // Records are exact unless tracing slows the body, so they lose only by more than the
  // calibration can be wrong. A near tie would otherwise go one way in one process and the other
  // in the next.
  const double error = rounds.traits().calibration_error_seconds / static_cast<double>(how.batch);
  const std::size_t most = std::min<std::size_t>(samples.count(timer_kind::trace), 48);
  for (std::size_t count = min_interval_samples;; count *= 2) {
    samples.up_to(timer_kind::calibrated, std::min(count, most));
    if (samples.count(timer_kind::calibrated) == 0) return timer_kind::trace;
    const bool clear = tracing_excess(samples, &summary::low, error) <= 0 ||
                       tracing_excess(samples, &summary::high, error) > 0;
    if (clear || count >= most) break;
  }
  return tracing_excess(samples, &summary::median, error) > 0 ? timer_kind::calibrated
                                                              : timer_kind::trace;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
