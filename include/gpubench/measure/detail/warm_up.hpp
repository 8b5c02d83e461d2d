// Runs that are not samples, until a policy is content.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <gpubench/core/policy.hpp>
#include <gpubench/measure/detail/pacer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Runs the bodies as `like` says, without eviction. `until` is shown the first one's times, which
/// begin with `times`.
inline void run_untimed(device& target, pacer& rounds, std::size_t bodies, const round_plan& like,
                        const any_policy& until, double limit_seconds,
                        std::vector<double> times = {}) {
  const double start = target.now();
  const double tick = target.traits().resolution_seconds(like.timer);
  std::size_t position = 0;
  std::size_t pending = 0;
  for (double elapsed = 0; elapsed < limit_seconds; elapsed = target.now() - start) {
    if (pending == 0) pending = std::min(until.more({times, elapsed, tick}), max_samples) * bodies;
    if (pending == 0) return;
    const std::size_t size = rounds.sizer().size(pending, limit_seconds - elapsed);
    round_plan plan = rounds.plan(rounds.turns(position, size), like.timer, phase::warm_up);
    plan.evict_multiple = 0;
    plan.batch = like.batch;
    if (like.pacing == pacing_mode::ungated) plan.pacing = pacing_mode::ungated;
    for (const reading& sample : rounds.run(plan)) {
      if (sample.body == 0) times.push_back(sample.seconds_by(like.timer));
      ++position;
      --pending;
    }
  }
}

/// Keeps the device loaded until the limit.
struct endless {
  [[nodiscard]] std::size_t more(const progress& /*so_far*/) const { return max_samples; }
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
