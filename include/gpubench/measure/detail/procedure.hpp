// One measurement from start to end: verify, warm up, probe, sample, verify again, diagnose.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/measurement.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/clock_choice.hpp>
#include <gpubench/measure/detail/job_check.hpp>
#include <gpubench/measure/detail/probe.hpp>
#include <gpubench/measure/detail/thermostat.hpp>
#include <gpubench/measure/detail/verifier.hpp>
#include <gpubench/measure/detail/warm_up.hpp>
#include <gpubench/measure/detail/warnings.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class procedure {
 public:
  procedure(device& target, const job& work, const options& how, thermostat& heat)
      : device_(target),
        work_(work),
        traits_(target.traits()),
        how_(checked_options(work, how, traits_)),
        heat_(heat),
        warmup_(how.warmup ? how.warmup : any_policy(fixed{1})),
        plain_clock_(traits_.asynchronous ? timer_kind::event : timer_kind::host),
        rounds_(target, work, how_),
        checks_(target, rounds_, work.around) {}

  std::vector<measurement> run() {
    if (work_.profile) return run_for_profiler();
    no_trace_ = device_.why_not_traceable();
    const double start = device_.now();
    heat_.cool_down(device_, work_);

    std::vector<reading> first_calls;
    if (warmup_.more({}) == 0) {
      first_calls = checked_runs(phase::samples);
    } else {
      warm_up();
    }
    if (traits_.asynchronous) rounds_.adopt(probe(rounds_, bodies(), traits_, no_trace_.empty()));
    heat_.observe(rounds_.sm_clock_hz());
    reach_steady_state();

    std::vector<measurement> all = sample(first_calls);
    heat_.note_load_ended(device_);
    if (work_.around.verify) checked_runs(phase::verify);
    for (measurement& m : all) m.measuring_seconds = device_.now() - start - checks_.seconds();
    return all;
  }

 private:
  [[nodiscard]] std::size_t bodies() const { return work_.bodies.size(); }

  /// One verified run of each body, without a gate.
  std::vector<reading> checked_runs(phase purpose) {
    std::vector<reading> runs;
    for (std::size_t body = 0; body < bodies(); ++body) {
      round_plan plan{.turns = {{.body = body}}, .timer = plain_clock_, .purpose = purpose};
      if (purpose == phase::samples) {
        plan =
            rounds_.plan(plan.turns, no_trace_.empty() ? timer_kind::trace : plain_clock_, purpose);
        plan.pacing = pacing_mode::ungated;
      }
      runs.push_back(checks_.run(plan));
    }
    return runs;
  }

  void warm_up() {
    const double first = checked_runs(phase::warm_up).front().seconds_by(plain_clock_);
    run_untimed(device_, rounds_, bodies(), {.timer = plain_clock_}, warmup_,
                how_.budget_seconds.value_or(warmup_.default_budget_seconds()), {first});
  }

  /// Rotation is steady once every copy has been used; power, after `sustain_seconds` of load.
  void reach_steady_state() {
    const round_plan like{
        .timer = plain_clock_, .pacing = pacing_mode::queued, .batch = how_.batch};
    if (how_.cache == cache_mode::rotate) {
      run_untimed(device_, rounds_, bodies(), like, fixed{work_.copies / how_.batch},
                  how_.budget_seconds.value_or(1));
    }
    run_untimed(device_, rounds_, bodies(), like, endless{}, how_.sustain_seconds);
  }

  std::vector<measurement> sample(std::span<const reading> first_calls) {
    const stopping_rule stop(device_, how_, bodies(), rounds_.sizer().sample_seconds());
    for (;;) {
      try {
        sampler samples(rounds_, stop, bodies(), how_.batch, first_calls);
        timer_kind clock = clock_for(rounds_.found(), how_.timer, no_trace_.empty());
        if (clock == timer_kind::automatic) clock = truer_clock(samples, rounds_, stop, traits_);
        const bool content = samples.until_content(clock, max_samples, [] { return false; });
        if (samples.count(clock) == 0) throw error("the stopping policy asks for no samples");
        return conclude(samples.bodies(), clock, content ? stop.name() : "budget");
      } catch (const method_changed&) {
        // Start again, with what is left of the budget.
      }
    }
  }

  std::vector<measurement> conclude(const std::vector<series>& samples, timer_kind clock,
                                    const std::string& stopped_by) {
    device_status status = device_.status();
    // The gate reads the clock under load; NVML's reading comes after it, and lags.
    if (rounds_.sm_clock_hz() > 0) status.condition.sm_clock_hz = rounds_.sm_clock_hz();
    std::vector<measurement> all(bodies(), {.cache = how_.cache,
                                            .pacing = rounds_.found().pacing,
                                            .batch = how_.batch,
                                            .stopped_by = stopped_by,
                                            .verified = static_cast<bool>(work_.around.verify),
                                            .load_seconds = rounds_.load_seconds(),
                                            .gpu = status.condition});
    const double tick = traits_.resolution_seconds(clock) / static_cast<double>(how_.batch);
    for (std::size_t body = 0; body < bodies(); ++body) {
      measurement& m = all[body];
      samples[body].describe(m, clock);
      add_warnings(m, {work_, how_, traits_, rounds_.found(), samples[body], no_trace_,
                       status.other_processes, heat_.rested_hz()});
      if (body == 0) continue;
      m.versus = compare_paired(all[0].samples, m.samples, tick);
      m.versus->baseline = work_.bodies[0].name;
    }
    return all;
  }

  std::vector<measurement> run_for_profiler() {
    warm_up();
    for (std::size_t body = 0; body < bodies(); ++body) {
      rounds_.run_once({.turns = {{.body = body}},
                        .timer = timer_kind::host,
                        .evict_multiple = rounds_.evict_multiple(),
                        .purpose = phase::profile});
    }
    return {bodies(), measurement{.verified = static_cast<bool>(work_.around.verify)}};
  }

  device& device_;
  const job& work_;
  device_traits traits_;
  options how_;
  thermostat& heat_;
  any_policy warmup_;
  timer_kind plain_clock_;
  pacer rounds_;
  verifier checks_;
  std::string no_trace_;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
