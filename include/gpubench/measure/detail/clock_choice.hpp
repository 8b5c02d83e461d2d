// `--timer auto`: reads both clocks, and finds the truer.
#pragma once

#include <algorithm>
#include <cstddef>

#include <gpubench/measure/detail/sampler.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Tracing comes first. For a quick body it goes on at length, as it usually wins and switching
/// it costs as much as several samples.
inline timer_kind truer_clock(sampler& samples, const pacer& rounds, const stopping_rule& stop,
                              const device_traits& traits) {
  const auto only_events_see_all = [&] {
    const auto miss = [&](const series& body) { return body.records_miss_work(traits); };
    return rounds.found().host_paced || std::ranges::any_of(samples.bodies(), miss);
  };
  const bool slow = rounds.sizer().sample_seconds() > 500e-6;
  samples.until_content(timer_kind::trace, slow ? min_interval_samples : max_samples, [&] {
    const bool enough = samples.count(timer_kind::trace) >= min_interval_samples;
    return stop.elapsed() > stop.seconds_left() / 2 ||
           (enough && (stop.elapsed() > 0.02 || only_events_see_all()));
  });
  if (only_events_see_all()) return timer_kind::event;

  samples.up_to(timer_kind::event,
                std::min(2 * min_interval_samples, samples.count(timer_kind::trace)));
  if (samples.count(timer_kind::event) == 0) return timer_kind::trace;

  // Each clock can only add time, so the smaller is the truer.
  double events_over_trace = 1;
  for (const series& body : samples.bodies()) {
    events_over_trace *= median_of(body.times(timer_kind::event)) /
                         std::max(median_of(body.times(timer_kind::trace)), traits.tick_seconds);
  }
  return events_over_trace < 1 ? timer_kind::event : timer_kind::trace;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
