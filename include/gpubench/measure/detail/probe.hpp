// The probe: whether a body waits for the GPU, leaves its stream or does nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// How much more `field` reads with the body than with nothing between the events.
inline double excess_over_nothing(pacer& rounds, std::size_t body, double sample_facts::* field,
                                  const std::function<void(round_plan&)>& adjust = {}) {
  const auto median_for = [&](std::size_t whose) {
    std::vector<double> values;
    while (values.size() < 5) {
      const reading sample =
          rounds.run_all(std::array{whose}, timer_kind::event, phase::probe, adjust, body)[0];
      values.push_back(sample.*field);
      if (std::max(sample.host_seconds, sample.event_seconds) > 5e-3) return values[0];
    }
    return median_of(values);
  };
  const double with_body = median_for(body);
  return with_body - median_for(no_body);
}

/// Without records, the sign of escaped work is the wait for the device after the end event.
inline void look_for_escape_by_events(pacer& rounds, std::size_t body) {
  if (excess_over_nothing(rounds, body, &sample_facts::drain_seconds, without_gate) >
      rounds.traits().idle_wait_seconds) {
    rounds.note_escape(body);
  }
}

/// One sample of each body, from which the pacer learns its method.
inline std::vector<reading> probe(pacer& rounds) {
  std::vector<reading> probed;
  double longest_seconds = 0;
  for (std::size_t body = 0; body < rounds.found().size(); ++body) {
    probed.push_back(rounds.run_all(std::array{body}, rounds.watching_clock(), phase::probe)[0]);
    longest_seconds = std::max(longest_seconds, probed.back().event_seconds);
    if (probed.back().body_operations > 0) continue;

    if (!rounds.traceable()) look_for_escape_by_events(rounds, body);
    const method& found = rounds.found()[body];
    // Without a gate the events also read the host's time, so only the records can tell.
    const bool only_host = found.host_works && rounds.traceable() &&
                           probed.back().event_seconds - probed.back().enqueue_seconds <
                               rounds.traits().event_excess_seconds;
    if (!found.escaped &&
        (only_host || excess_over_nothing(rounds, body, &sample_facts::event_seconds) <
                          rounds.traits().shortest_work_seconds)) {
      refuse(body, "the body launched no GPU work; time host code with measure_host");
    }
  }
  rounds.note_longest(longest_seconds);
  return probed;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
