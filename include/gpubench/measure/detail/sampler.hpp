// Takes the bodies' samples under one method.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <gpubench/measure/detail/pacer.hpp>
#include <gpubench/measure/detail/series.hpp>
#include <gpubench/measure/detail/stopping.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Thrown when a round changes the method, which voids the samples so far.
struct method_changed {};

class sampler {
 public:
  /// `first_calls` head each clock's samples: they are the first, when there is no warm-up.
  /// `keep_loaded`, if given, runs before every four samples.
  sampler(pacer& rounds, const stopping_rule& stop, std::size_t batch,
          std::span<const reading> first_calls, std::function<void()> keep_loaded)
      : rounds_(rounds),
        stop_(stop),
        batch_(batch),
        first_calls_(first_calls),
        keep_loaded_(std::move(keep_loaded)),
        method_(rounds.found()),
        series_(method_.size()) {}

  [[nodiscard]] const std::vector<series>& bodies() const { return series_; }

  /// By what share the SM clock swung between rounds; 1 if no gate read it. Wherever a swing
  /// starts, it both rises and falls by a third of that, which a clock that drifts does not.
  [[nodiscard]] double clock_range() const {
    const summary clocks = summarize(sm_clocks_hz_);
    if (clocks.min <= 0) return 1;
    double lowest = clocks.max;
    double highest = clocks.min;
    double rise = 0;
    double fall = 0;
    for (const double hz : sm_clocks_hz_) {
      lowest = std::min(lowest, hz);
      highest = std::max(highest, hz);
      rise = std::max(rise, hz - lowest);
      fall = std::max(fall, highest - hz);
    }
    return std::min({clocks.max - clocks.min, 3 * rise, 3 * fall}) / clocks.min;
  }

  /// Whole blocks only: every body has this many samples.
  [[nodiscard]] std::size_t count(timer_kind clock) const {
    std::size_t least = max_samples;
    for (const series& body : series_) least = std::min(least, body.times(clock).size());
    return least;
  }

  /// Whether the policy was content before the budget was spent, `most` samples were there or
  /// `pause` said so.
  template <std::predicate Pause>
  bool until_content(timer_kind clock, std::size_t most, const Pause& pause) {
    begin(clock);
    for (std::size_t target = 0;;) {
      const std::size_t have = count(clock);
      if (have >= target) target = have + std::min(stop_.wanted(series_, clock), max_samples);
      if (target == have) return true;
      if (have > 0 && (have >= most || stop_.seconds_left() <= 0 || pause())) return false;
      take(clock, std::min(target, most) - have);
    }
  }

  /// As far as the budget allows.
  void up_to(timer_kind clock, std::size_t target) {
    begin(clock);
    while (count(clock) < target && stop_.seconds_left() > 0) take(clock, target - count(clock));
  }

  /// Until sampling has lasted `seconds`, as far as the budget allows.
  void for_at_least(timer_kind clock, double seconds) {
    while (count(clock) < max_samples && stop_.elapsed() < seconds && stop_.seconds_left() > 0) {
      take(clock, max_samples - count(clock));
    }
  }

  void require_same_method() const {
    if (rounds_.found() != method_) throw method_changed{};  // NOLINT(*-exception-baseclass)
  }

 private:
  void begin(timer_kind clock) {
    if (count(clock) > 0) return;
    for (reading sample : first_calls_) {
      // A first call loads code, which is no sign that the records miss work.
      if (clock == timer_kind::trace) sample.event_seconds = sample.span_seconds;
      series_[sample.body].add(clock, sample, batch_);
    }
  }

  /// Where the SM clock swings, the other of `auto`'s two clocks gets up to one sample in four, or
  /// its times, the kernels' among them, would all be from one end of the swing.
  void take(timer_kind clock, std::size_t blocks) {
    take_round(clock, blocks);
    const timer_kind other =
        clock == timer_kind::trace ? timer_kind::calibrated : timer_kind::trace;
    if (stop_.awaits_swing() && count(other) > 0 && 3 * count(other) < count(clock))
      take_round(other, 1);
  }

  /// Up to `blocks` more samples of every body, as many as make one round; at least one.
  void take_round(timer_kind clock, std::size_t blocks) {
    if (keep_loaded_) {
      if (position_ >= load_at_) {
        keep_loaded_();
        load_at_ = position_ + 4;
      }
      blocks = std::min(blocks, load_at_ - position_);
    }
    const std::size_t bodies = series_.size();
    std::size_t left = 0;
    do {
      const std::size_t fit = rounds_.sizer().size(blocks * bodies, stop_.seconds_left());
      if (left == 0) left = std::max<std::size_t>(fit / bodies, 1) * bodies;
      const std::vector<reading> taken = rounds_.run(rounds_.plan(
          balanced_turns(position_, std::min(fit, left), bodies), clock, phase::samples));
      require_same_method();
      for (const reading& sample : taken) series_[sample.body].add(clock, sample, batch_);
      sm_clocks_hz_.push_back(rounds_.sm_clock_hz());
      position_ += taken.size();
      left -= taken.size();
    } while (position_ % bodies != 0);
  }

  pacer& rounds_;
  const stopping_rule& stop_;
  std::size_t batch_;
  std::span<const reading> first_calls_;
  std::function<void()> keep_loaded_;
  std::vector<method> method_;
  std::vector<series> series_;
  std::vector<double> sm_clocks_hz_;
  std::size_t position_ = 0;
  std::size_t load_at_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
