// Runs that are not samples, until a policy is content.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <gpubench/core/policy.hpp>
#include <gpubench/measure/detail/pacer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Runs the bodies on `clock`, in plans that `adjust` edits. `until` is shown the first one's
/// times, which begin with `times`.
inline void run_untimed(device& target, pacer& rounds, timer_kind clock,
                        void (*adjust)(round_plan&), const any_policy& until, double limit_seconds,
                        std::vector<double> times = {}) {
  const std::size_t bodies = rounds.found().size();
  const double start = target.now();
  const double tick = rounds.traits().resolution_seconds(clock);
  std::size_t position = 0;
  std::size_t pending = 0;
  for (double elapsed = 0; elapsed < limit_seconds; elapsed = target.now() - start) {
    if (pending == 0) pending = std::min(until.more({times, elapsed, tick}), max_samples) * bodies;
    if (pending == 0) return;
    const std::size_t size = rounds.sizer().size(pending, limit_seconds - elapsed);
    round_plan plan = rounds.plan(balanced_turns(position, size, bodies), clock, phase::warm_up);
    adjust(plan);
    for (const reading& sample : rounds.run(plan)) {
      if (sample.body == 0) times.push_back(sample.seconds_by(clock));
      ++position;
      --pending;
    }
  }
}

/// Without a gate, so that lazy loading and compiling can happen.
inline void as_first_calls(round_plan& plan) {
  without_eviction(plan);
  without_gate(plan);
  plan.batch = 1;
}

/// Keeps the device loaded until the limit.
struct endless {
  [[nodiscard]] std::size_t more(const progress& /*so_far*/) const { return max_samples; }
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
