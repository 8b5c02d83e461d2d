// Takes samples until the stopping policy is content, on the clock that suits the bodies.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/policies.hpp>
#include <gpubench/measure/detail/preparation.hpp>
#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/measure/detail/series.hpp>
#include <gpubench/stats/paired.hpp>

namespace gpubench::detail {

class sampler {
 public:
  /// `first_calls` are samples that were taken before the probe, when there is no warm-up.
  sampler(device& target, round_runner& rounds, const job& work, const options& how,
          timer_kind asked, bool traceable, std::vector<taken_sample> first_calls)
      : device_(target),
        rounds_(rounds),
        bodies_(work.bodies.size()),
        batch_(how.batch),
        asked_(asked),
        traceable_(traceable),
        stop_(how.stop ? how.stop : any_policy(precise{})),
        first_calls_(std::move(first_calls)),
        start_(target.now()) {
    // A budget that nobody chose stretches, so that a slow body still gets an interval.
    const double stretched = std::min(25 * rounds.sizer().sample_seconds(), 15.0);
    const double each =
        how.budget_seconds.value_or(std::max(stop_.default_budget_seconds(), stretched));
    budget_seconds_ = each * static_cast<double>(bodies_);
  }

  void run() {
    do {
      begin_method();
      clock_ = choose_clock();
      sample(clock_, max_samples, [] { return false; });
    } while (method_changed());
    if (count(clock_) == 0) throw error("the stopping policy asks for no samples");
  }

  [[nodiscard]] timer_kind clock() const { return clock_; }
  [[nodiscard]] const series& of(std::size_t body) const { return series_[body]; }
  [[nodiscard]] std::string stopped_by() const { return content_ ? stop_.name() : "budget"; }
  [[nodiscard]] double tick_seconds() const { return tick_of(clock_); }

 private:
  static double tick_of(timer_kind clock) {
    return clock == timer_kind::host ? host_tick_seconds : gpu_tick_seconds;
  }

  [[nodiscard]] double elapsed() const { return device_.now() - start_; }
  [[nodiscard]] bool method_changed() const { return rounds_.found() != method_; }

  /// Whole blocks only: every body has this many samples.
  [[nodiscard]] std::size_t count(timer_kind clock) const {
    std::size_t least = max_samples;
    for (const series& body : series_) least = std::min(least, body.times(clock).size());
    return least;
  }

  void begin_method() {
    method_ = rounds_.found();
    series_.assign(bodies_, {});
    seeded_.clear();
  }

  [[nodiscard]] timer_kind choose_clock() {
    const bool traced = traceable_ && !method_.untraceable;
    if (asked_ == timer_kind::host) return asked_;
    if (method_.escaped) return traced ? timer_kind::trace : timer_kind::host;
    if (asked_ == timer_kind::event || asked_ == timer_kind::graph) return asked_;
    if (!traced) return timer_kind::event;
    if (asked_ == timer_kind::trace) return asked_;
    return read_both_clocks();
  }

  /// Tracing comes first. For a quick body it goes on at length, as it usually wins and switching
  /// it costs as much as several samples.
  [[nodiscard]] timer_kind read_both_clocks() {
    const auto only_events_see_all = [&] {
      return method_.host_paced || std::ranges::any_of(series_, &series::records_miss_work);
    };
    const bool slow = rounds_.sizer().sample_seconds() > 500e-6;
    sample(timer_kind::trace, slow ? min_interval_samples : max_samples, [&] {
      const bool enough = count(timer_kind::trace) >= min_interval_samples;
      return elapsed() > budget_seconds_ / 3 ||
             (enough && (slow || elapsed() > 0.02 || only_events_see_all()));
    });
    if (method_changed() || only_events_see_all()) return timer_kind::event;

    seed(timer_kind::event);
    const std::size_t target = std::min(2 * min_interval_samples, count(timer_kind::trace));
    while (count(timer_kind::event) < target && elapsed() < budget_seconds_ && !method_changed()) {
      take(timer_kind::event, target - count(timer_kind::event));
    }
    if (count(timer_kind::event) == 0) return timer_kind::trace;

    // Each clock can only add time, so the smaller is the truer.
    double events_over_trace = 1;
    for (const series& body : series_) {
      events_over_trace *= median_of(body.times(timer_kind::event)) /
                           std::max(median_of(body.times(timer_kind::trace)), gpu_tick_seconds);
    }
    return events_over_trace < 1 ? timer_kind::event : timer_kind::trace;
  }

  /// Until the policy is content, the budget is spent, the method changes, or `pause` says so,
  /// which it must by `most` samples.
  template <class Pause>
  void sample(timer_kind clock, std::size_t most, const Pause& pause) {
    seed(clock);
    std::size_t target = 0;
    while (!method_changed()) {
      const std::size_t have = count(clock);
      if (have >= target) target = have + std::min(wanted(clock), max_samples);
      content_ = target == have;
      const bool spent = elapsed() >= budget_seconds_ || have >= max_samples;
      if (content_ || (have > 0 && (spent || pause()))) return;
      take(clock, std::min(target, most) - have);
    }
  }

  [[nodiscard]] std::size_t wanted(timer_kind clock) const {
    const std::vector<double>& baseline = series_[0].times(clock);
    const double tick = tick_of(clock) / static_cast<double>(batch_);
    if (bodies_ == 1 || baseline.empty()) return stop_.more({baseline, elapsed(), tick});
    // What a comparison is after is the ratio, which settles even while both times drift.
    std::size_t most = 0;
    for (std::size_t body = 1; body < bodies_; ++body) {
      const std::vector<double>& times = series_[body].times(clock);
      const std::vector<double> speedups = paired_speedups(baseline, times);
      const double relative_tick = median_of(speedups) * tick / std::max(median_of(times), tick);
      most = std::max(most, stop_.more({speedups, elapsed(), relative_tick, true}));
    }
    return most;
  }

  /// Up to `blocks` more samples of every body, as many as make one round; at least one.
  void take(timer_kind clock, std::size_t blocks) {
    std::size_t left = 0;
    do {
      const std::size_t fit = rounds_.sizer().size(blocks * bodies_, budget_seconds_ - elapsed());
      if (left == 0) left = std::max<std::size_t>(fit / bodies_, 1) * bodies_;
      const round_plan plan =
          rounds_.plan(rounds_.turns(position_, std::min(fit, left)), clock, "samples");
      const std::vector<taken_sample> taken = rounds_.run(plan);
      if (method_changed()) {
        position_ = 0;
        return;
      }
      for (const taken_sample& sample : taken) series_[sample.body].add(clock, sample.read, batch_);
      position_ += taken.size();
      left -= taken.size();
    } while (position_ % bodies_ != 0);
  }

  /// Puts the first calls at the head of a clock's samples.
  void seed(timer_kind clock) {
    if (std::ranges::find(seeded_, clock) != seeded_.end()) return;
    seeded_.push_back(clock);
    for (taken_sample sample : first_calls_) {
      // A first call loads code, which is no sign that the records miss work.
      if (clock == timer_kind::trace) sample.read.event_seconds = sample.read.span_seconds;
      series_[sample.body].add(clock, sample.read, batch_);
    }
  }

  device& device_;
  round_runner& rounds_;
  std::size_t bodies_;
  std::size_t batch_;
  timer_kind asked_;
  bool traceable_;
  any_policy stop_;
  std::vector<taken_sample> first_calls_;
  double start_;
  double budget_seconds_;

  method method_;
  std::vector<series> series_;
  std::vector<timer_kind> seeded_;
  std::size_t position_ = 0;
  timer_kind clock_ = timer_kind::host;
  bool content_ = false;
};

}  // namespace gpubench::detail
