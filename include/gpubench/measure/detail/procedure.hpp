// One measurement from start to end: verify, warm up, probe, sample, verify again, diagnose.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/measurement.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/diagnose.hpp>
#include <gpubench/measure/policies.hpp>
#include <gpubench/measure/detail/preparation.hpp>
#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/measure/detail/sampler.hpp>
#include <gpubench/measure/detail/thermostat.hpp>
#include <gpubench/stats/paired.hpp>

namespace gpubench::detail {

class procedure {
 public:
  procedure(device& target, job& work, const options& how, thermostat& heat)
      : device_(target),
        work_(work),
        how_(how),
        heat_(heat),
        on_gpu_(check_job(work, how)),
        timer_(on_gpu_ ? how.timer : timer_kind::host),
        warmup_(how.warmup ? how.warmup : any_policy(fixed{1})),
        rounds_(target, work, how, on_gpu_) {}

  std::vector<measurement> run() {
    if (work_.profile) return run_for_profiler();
    if (on_gpu_) no_trace_ = device_.why_not_traceable();
    traceable_ = on_gpu_ && no_trace_.empty();
    const double start = device_.now();
    if (on_gpu_) heat_.cool_down(device_, work_);

    const bool skip_warmup = warmup_.more({}) == 0;
    std::vector<taken_sample> first_calls = checked_runs(first_poison, skip_warmup);
    if (!skip_warmup) warm_up(std::exchange(first_calls, {}));
    if (on_gpu_) probe(rounds_, work_, traceable_);
    heat_.observe(rounds_.sm_clock_hz());
    if (timer_ == timer_kind::graph && !rounds_.found().escaped) rounds_.forget_host_pacing();
    reach_steady_state();

    sampler samples(device_, rounds_, work_, how_, timer_, traceable_, std::move(first_calls));
    samples.run();
    const device_status status = device_.status();
    const double load_seconds = rounds_.load_seconds();
    if (on_gpu_) heat_.note_load_ended(device_.now());
    if (work_.around.verify) checked_runs(second_poison, false);

    std::vector<measurement> all;
    for (std::size_t body = 0; body < work_.bodies.size(); ++body) {
      all.push_back(conclude(samples, body, status));
      all.back().load_seconds = load_seconds;
    }
    for (measurement& m : all) m.measuring_seconds = device_.now() - start - verify_seconds_;
    return all;
  }

 private:
  // Two patterns, so that no right answer equals both. As floats they are NaN and huge.
  static constexpr unsigned char first_poison = 0xFF;
  static constexpr unsigned char second_poison = 0x7B;

  [[nodiscard]] timer_kind plain_clock() const {
    return on_gpu_ ? timer_kind::event : timer_kind::host;
  }

  /// One run of each body, without a gate, on poisoned outputs, and verified.
  std::vector<taken_sample> checked_runs(unsigned char poison, bool as_samples) {
    std::vector<taken_sample> runs;
    for (std::size_t body = 0; body < work_.bodies.size(); ++body) {
      work_.current = body;
      round_plan plan{.turns = {{.body = body}},
                      .timer = plain_clock(),
                      .purpose = poison == first_poison ? "warm-up" : "verify"};
      if (as_samples) {
        plan = rounds_.plan(plan.turns, traceable_ ? timer_kind::trace : plain_clock(), "samples");
        plan.pacing = pacing_mode::ungated;
      }
      const bool checks_this_run = work_.around.verify && plan.batch == 1;
      for (const output& memory : work_.around.outputs) {
        if (checks_this_run) device_.poison(memory, poison);
      }
      runs.push_back({body, rounds_.run_checked(plan)});
      if (checks_this_run) verify(poison == first_poison ? "before" : "after");
    }
    return runs;
  }

  void verify(const std::string& when) {
    const double start = device_.now();
    if (!work_.around.verify()) throw wrong_output("verify failed " + when + " sampling");
    verify_seconds_ += device_.now() - start;
  }

  void warm_up(const std::vector<taken_sample>& first_calls) {
    const reading& first = first_calls.front().read;
    const double tick = on_gpu_ ? gpu_tick_seconds : host_tick_seconds;

    run_untimed(device_, rounds_, work_, {.timer = plain_clock(), .purpose = "warm-up"},
                how_.budget_seconds.value_or(warmup_.default_budget_seconds()),
                {on_gpu_ ? first.event_seconds : first.host_seconds},
                [&](const std::vector<double>& times, double elapsed) {
                  return warmup_.more({times, elapsed, tick});
                });
  }

  /// Rotation is steady once every copy has been used; power, after `sustain_seconds` of load.
  void reach_steady_state() {
    const round_plan like{.timer = plain_clock(),
                          .pacing = pacing_mode::queued,
                          .batch = how_.batch,
                          .purpose = "warm-up"};
    if (on_gpu_ && how_.cache == cache_mode::rotate) {
      const fixed each_copy{work_.copies / how_.batch};
      run_untimed(
          device_, rounds_, work_, like, how_.budget_seconds.value_or(1), {},
          [&](const std::vector<double>& times, double) { return each_copy.more({times}); });
    }
    run_untimed(device_, rounds_, work_, like, how_.sustain_seconds, {},
                [](const std::vector<double>&, double) { return max_samples; });
  }

  std::vector<measurement> run_for_profiler() {
    warm_up(checked_runs(first_poison, false));
    for (std::size_t body = 0; body < work_.bodies.size(); ++body) {
      device_.run(work_, {.turns = {{.body = body}},
                          .timer = timer_kind::host,
                          .evict_multiple = rounds_.evict_multiple(),
                          .purpose = "profile",
                          .profiled = true});
    }
    return {work_.bodies.size(), measurement{.verified = static_cast<bool>(work_.around.verify)}};
  }

  [[nodiscard]] measurement conclude(const sampler& samples, std::size_t body,
                                     const device_status& status) const {
    measurement m{.cache = on_gpu_ ? how_.cache : cache_mode::warm,
                  .pacing = rounds_.found().pacing,
                  .batch = how_.batch,
                  .stopped_by = samples.stopped_by(),
                  .verified = static_cast<bool>(work_.around.verify),
                  .gpu = status.condition};
    samples.of(body).describe(m, samples.clock());
    if (!on_gpu_) m.enqueue_seconds.reset();
    // The gate reads the clock under load; NVML's reading comes after it, and lags.
    if (rounds_.sm_clock_hz() > 0) m.gpu.sm_clock_hz = rounds_.sm_clock_hz();
    const double tick = samples.tick_seconds() / static_cast<double>(how_.batch);
    if (body > 0) {
      m.versus = compare_paired(samples.of(0).times(m.timer), m.samples, tick);
      m.versus->baseline = work_.bodies[0].name;
    }
    if (on_gpu_) diagnose_method(m, samples.of(body), status);
    const bool host_counts = !on_gpu_ || rounds_.found().host_paced;
    if (host_counts && work_.code.unoptimised_host) m.warnings.push_back(unoptimised_warning());
    diagnose_samples(m, tick);
    return m;
  }

  void diagnose_method(measurement& m, const series& times, const device_status& status) const {
    const method& found = rounds_.found();
    const bool wanted_trace = timer_ == timer_kind::automatic || timer_ == timer_kind::trace;
    const bool records_miss =
        found.untraceable || (times.records_miss_work() && !found.host_paced && !found.escaped);
    const auto add_if = [&](bool applies, const warning& note) {
      if (applies) m.warnings.push_back(note);
    };
    add_if(found.host_paced && timer_ != timer_kind::host, host_paced_warning());
    add_if(found.escaped, escaped_warning());
    add_if(wanted_trace && records_miss, records_miss_warning(m.timer));
    add_if(wanted_trace && !traceable_, no_trace_warning(no_trace_));
    add_if(work_.code.debug_build, debug_build_warning());
    add_if(status.other_processes > 0, shared_gpu_warning(status.other_processes));
    add_if(m.cache == cache_mode::cold && m.batch > 1, cold_batch_warning());
    add_if(m.cache == cache_mode::rotate && work_.rotation_fits_cache, small_rotation_warning());
    if (const diagnosis slowed = throttled(m.gpu, heat_.rested_hz())) {
      add_if(how_.sustain_seconds <= 0, *slowed);
    }
  }

  void diagnose_samples(measurement& m, double tick_seconds) const {
    // Events wander by a microsecond or two whatever the body does.
    const double least_seconds = m.timer == timer_kind::trace || !on_gpu_
                                     ? 8 * tick_seconds
                                     : 2e-6 / static_cast<double>(m.batch);
    diagnosis shape = drift(m.samples, least_seconds);
    // Close clusters, such as DRAM refresh makes, matter only if they kept the median from
    // settling.
    const double least_gap_seconds = (m.stopped_by == "budget" ? 0.02 : 0.1) * m.time.median;
    if (!shape) shape = two_clusters(m.samples, std::max(least_seconds, least_gap_seconds));
    for (const diagnosis& found : {shape, stopped_by_budget(m)}) {
      if (found) m.warnings.push_back(*found);
    }
    if (!on_gpu_ && m.time.median * static_cast<double>(m.batch) < 200e-9) {
      m.warnings.push_back(short_host_warning());
    }
  }

  device& device_;
  job& work_;
  const options& how_;
  thermostat& heat_;
  bool on_gpu_;
  timer_kind timer_;
  any_policy warmup_;
  round_runner rounds_;
  std::string no_trace_;
  bool traceable_ = false;
  double verify_seconds_ = 0;
};

}  // namespace gpubench::detail
