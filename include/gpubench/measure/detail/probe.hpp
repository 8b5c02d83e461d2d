// The probe: whether a body waits for the GPU, leaves its stream or does nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// How much more `field` reads with the body than with nothing between the events.
inline double excess_over_nothing(pacer& rounds, std::size_t body, bool ungated,
                                  double sample_facts::* field) {
  const auto median_for = [&](std::size_t whose) {
    std::vector<double> values;
    while (values.size() < 5) {
      round_plan plan = rounds.plan({rounds.turn_of(whose)}, timer_kind::event, phase::probe);
      if (ungated) plan.pacing = pacing_mode::ungated;
      for (const reading& sample : rounds.run(plan)) {
        values.push_back(sample.*field);
        if (std::max(sample.host_seconds, sample.event_seconds) > 5e-3) return values[0];
      }
    }
    return median_of(values);
  };
  const double with_body = median_for(body);
  return with_body - median_for(no_body);
}

/// Takes one sample of each body. Without records, the signs of trouble are the wait for the
/// device after the end event, and events that read no more than an empty pair.
inline probe_findings probe(pacer& rounds, std::size_t bodies, const device_traits& traits,
                            bool traceable) {
  probe_findings found;
  const timer_kind clock = traceable ? timer_kind::trace : timer_kind::event;
  for (std::size_t body = 0; body < bodies; ++body) {
    std::vector<reading> taken;
    while (taken.empty()) {
      taken = rounds.run(rounds.plan({rounds.turn_of(body)}, clock, phase::probe));
    }
    found.longest_seconds = std::max(found.longest_seconds, taken[0].event_seconds);
    if (taken[0].body_operations > 0) continue;

    if (!traceable && excess_over_nothing(rounds, body, true, &sample_facts::drain_seconds) >
                          traits.idle_wait_seconds) {
      found.escaped = true;
    } else if (excess_over_nothing(rounds, body, false, &sample_facts::event_seconds) <
               traits.shortest_work_seconds) {
      refuse(body, "the body launched no GPU work; time host code with measure_host");
    }
  }
  return found;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
