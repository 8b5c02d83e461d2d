// What happens around the sampling: refusing, verifying, warming up, probing and heating.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/device.hpp>
#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail {

/// More would take gigabytes to store and say nothing new.
inline constexpr std::size_t max_samples = 1'000'000;

/// Whether the bodies enqueue GPU work. Throws if the job cannot be measured as asked.
inline bool check_job(job& work, const options& how) {
  const bool on_gpu = work.bodies.front().body.takes_stream();
  if (how.batch == 0) throw error("a batch needs at least one run");
  if (how.budget_seconds && !(*how.budget_seconds > 0)) throw error("the budget must be positive");
  if (how.batch > 1 && (work.around.reset || work.around.host_reset)) {
    throw error("a body with a reset cannot run in batches; use --batch 1");
  }
  const bool rotate = on_gpu && how.cache == cache_mode::rotate;
  for (work.current = 0; work.current < work.bodies.size(); ++work.current) {
    const action& body = work.bodies[work.current].body;
    if (!body) throw error("the contender has no body");
    if (body.takes_stream() != on_gpu) throw error("host and GPU bodies cannot share one clock");
    if (rotate && !body.takes_copy()) {
      throw error("--cache rotate needs a body that takes (stream, copy); use --cache cold");
    }
  }
  work.current = 0;
  if (rotate && work.around.reset) {
    throw error("a reset would leave its copy in L2, so the body cannot rotate; use --cache cold");
  }
  if (rotate && work.copies < 2) {
    throw error("--cache rotate needs the copies of the data that state::copies(bytes) asks for");
  }
  return on_gpu;
}

/// Without records, the signs of trouble are the wait for the device after the end event, and
/// events that read no more than an empty pair.
inline void probe_by_events(round_runner& rounds, job& work, std::size_t body, bool traced) {
  constexpr std::size_t repeats = 5;
  const auto medians = [&](std::size_t whose, bool ungated, double sample_facts::* field) {
    std::vector<double> values;
    while (values.size() < repeats) {
      const turn next{.body = whose, .copy = rounds.next_copy()};
      round_plan plan = rounds.plan({next}, timer_kind::event, "probe");
      if (ungated) plan.pacing = pacing_mode::ungated;
      for (const taken_sample& sample : rounds.run(plan)) {
        values.push_back(sample.read.*field);
        if (sample.read.host_seconds > 5e-3 || sample.read.event_seconds > 5e-3) return values[0];
      }
    }
    return median_of(values);
  };
  const auto excess = [&](bool ungated, double sample_facts::* field) {
    const double with_body = medians(body, ungated, field);
    return with_body - medians(no_body, ungated, field);
  };
  if (!traced && excess(true, &sample_facts::drain_seconds) > 15e-6) {
    rounds.assume_escaped();
  } else if (excess(false, &sample_facts::event_seconds) < 0.5e-6) {
    work.current = body;
    throw error("the body launched no GPU work; time host code with measure_host");
  }
}

/// One sample of each body shows whether it waits for the GPU, leaves its stream or does nothing.
inline void probe(round_runner& rounds, job& work, bool traceable) {
  double longest_seconds = 0;
  for (std::size_t body = 0; body < work.bodies.size(); ++body) {
    std::vector<taken_sample> taken;
    while (taken.empty()) {
      const timer_kind clock = traceable ? timer_kind::trace : timer_kind::event;
      taken = rounds.run(rounds.plan({{.body = body, .copy = rounds.next_copy()}}, clock, "probe"));
    }
    if (taken.front().read.body_operations == 0) probe_by_events(rounds, work, body, traceable);
    longest_seconds = std::max(longest_seconds, taken.front().read.event_seconds);
  }
  rounds.note_probed_time(longest_seconds);
}

/// Runs the bodies without eviction, and keeps only the first one's times, for `wanted`: it is
/// given them and the seconds so far, and returns how many more runs of each it wants.
template <class Wanted>
void run_untimed(device& target, round_runner& rounds, const job& work, const round_plan& like,
                 double limit_seconds, std::vector<double> times, const Wanted& wanted) {
  const double start = target.now();
  const std::size_t bodies = work.bodies.size();
  std::size_t position = 0;
  std::size_t pending = 0;
  while (target.now() - start < limit_seconds) {
    const double elapsed = target.now() - start;
    if (pending == 0) pending = std::min(wanted(times, elapsed), max_samples) * bodies;
    if (pending == 0) return;
    const std::size_t size = rounds.sizer().size(pending, limit_seconds - elapsed);
    round_plan plan = rounds.plan(rounds.turns(position, size), like.timer, like.purpose);
    plan.evict_multiple = 0;
    plan.batch = like.batch;
    if (like.pacing == pacing_mode::ungated) plan.pacing = pacing_mode::ungated;
    for (const taken_sample& sample : rounds.run(plan)) {
      const bool by_host = like.timer == timer_kind::host;
      if (sample.body == 0)
        times.push_back(by_host ? sample.read.host_seconds : sample.read.event_seconds);
      ++position;
      --pending;
    }
  }
}

}  // namespace gpubench::detail
