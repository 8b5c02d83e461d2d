// Measures a device's traits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <gpubench/measure/detail/device.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// The body of `reference` is one kernel that takes a few microseconds. Its own time is what each
/// further copy adds to a graph, so no records are needed.
inline device_traits calibrated(device& target, const job& reference) {
  device_traits traits = target.traits();
  std::vector<double> launches;
  std::vector<double> ticks;
  const auto mean_seconds = [&](timer_kind clock, std::size_t batch, std::size_t samples) {
    std::vector<double> times;
    for (int attempt = 0; attempt < 3 && times.empty(); ++attempt) {
      const round_facts facts = target.run(
          reference, {.turns = std::vector(samples, turn{.pacing = pacing_mode::stepped}),
                      .timer = clock,
                      .batch = batch,
                      .gate_timeout_seconds = 5e-3,
                      .purpose = phase::clock_check});
      if (facts.gate_timed_out) continue;
      ticks.push_back(facts.tick_seconds);
      for (const sample_facts& sample : facts.samples) {
        times.push_back(sample.event_seconds);
        if (clock == timer_kind::event) launches.push_back(sample.enqueue_seconds);
      }
    }
    // The mean resolves less than a tick, and the median tells which samples were disturbed.
    const double most =
        median_of(times) + traits.shortest_work_seconds + (ticks.empty() ? 0 : ticks[0]);
    std::erase_if(times, [&](double seconds) { return seconds > most; });
    return summarize(times).mean;
  };

  constexpr std::size_t copies = 33;
  if (traits.launches_block) return traits;
  const double alone = mean_seconds(timer_kind::event, 1, 32);
  const double replayed = alone > 0 ? mean_seconds(timer_kind::graph, copies, 6) : 0;
  if (replayed <= 0) return traits;  // A debugger or a profiler makes every launch wait.

  traits.event_overhead_seconds = std::max(alone - (replayed - alone) / (copies - 1), 0.0);
  traits.launch_seconds = std::max(traits.launch_seconds, median_of(launches));
  traits.tick_seconds = traits.traced_tick_seconds = std::ranges::min(ticks);
  return traits;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
