// Plans and runs rounds, and keeps the method, which nothing else changes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/device.hpp>
#include <gpubench/measure/detail/method.hpp>
#include <gpubench/measure/detail/reading.hpp>
#include <gpubench/measure/detail/round_sizer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// What the probe finds out that no single round shows.
struct probe_findings {
  bool escaped = false;
  double longest_seconds = 0;
};

class pacer {
 public:
  pacer(device& target, const job& work, const options& how)
      : device_(target),
        work_(work),
        how_(how),
        found_(best_method(work.around, how.timer)),
        sizer_(target.traits()) {}

  [[nodiscard]] const method& found() const { return found_; }
  [[nodiscard]] const round_sizer& sizer() const { return sizer_; }
  [[nodiscard]] double load_seconds() const { return load_seconds_; }
  [[nodiscard]] double sm_clock_hz() const { return sm_clock_hz_; }

  void adopt(const probe_findings& probed) {
    if (probed.escaped) found_ = after_escape(found_);
    quick_ = probed.longest_seconds < device_.traits().quick_body_seconds && !found_.escaped;
    // A graph replaces the host's part of the body, so what that part forced no longer holds.
    if (how_.timer == timer_kind::graph && !found_.escaped) {
      found_ = {.pacing = best_method(work_.around, how_.timer).pacing,
                .untraceable = found_.untraceable};
    }
  }

  /// Reading 1.25 x L2 evicts all clean lines. Dirty ones take longer: 1.5 x for the little that a
  /// quick body can write, and 2 x for any other's.
  [[nodiscard]] double evict_multiple() const {
    if (how_.cache != cache_mode::cold) return 0;
    if (work_.around.reset || work_.around.host_reset) return full_eviction;
    return quick_ ? 1.5 : 2;
  }

  /// A plan under the current method, for `turns`.
  [[nodiscard]] round_plan plan(std::vector<turn> turns, timer_kind clock, phase purpose) const {
    const std::size_t gated =
        found_.pacing == pacing_mode::queued ? std::min(turns.size(), samples_per_gate) : 1;
    return {.turns = std::move(turns),
            .timer = clock,
            .pacing = found_.pacing,
            .evict_multiple = evict_multiple(),
            .batch = how_.batch,
            .samples_per_gate = gated,
            .gate_timeout_seconds = sizer_.gate_timeout_seconds(gated),
            .purpose = purpose};
  }

  /// Turns `position` and on of the balanced order, each on the next copy.
  std::vector<turn> turns(std::size_t position, std::size_t count) {
    std::vector<turn> next(count);
    for (turn& entry : next) entry = turn_of(balanced_turn(position++, work_.bodies.size()));
    return next;
  }

  turn turn_of(std::size_t body) {
    if (how_.cache != cache_mode::rotate) return {.body = body};
    const std::size_t copy = copy_ % work_.copies;
    copy_ = copy + how_.batch;
    return {.body = body, .copy = copy};
  }

  /// One ungated sample, which counts whatever it shows.
  reading run_once(const round_plan& planned) {
    const double start = device_.now();
    const round_facts facts =
        blaming(planned.turns[0].body, [&] { return device_.run(work_, planned); });
    return read(planned, facts, device_.now() - start).front();
  }

  /// The round's samples; none if it was void, in which case the next attempt will differ.
  std::vector<reading> run(const round_plan& planned) {
    const double start = device_.now();
    const round_facts facts = device_.run(work_, planned);
    const double seconds = device_.now() - start;
    if (facts.gate_timed_out) {
      note_timeout(planned.turns.size());
      return {};
    }
    lone_timeouts_ = 0;
    load_seconds_ += seconds;
    if (facts.sm_clock_hz > 0) sm_clock_hz_ = facts.sm_clock_hz;

    std::vector<reading> readings = read(planned, facts, seconds);
    const pacing_mode before = found_.pacing;
    if (planned.timer == timer_kind::trace) found_ = after_records(found_, readings);
    if (found_.pacing != before) readings.clear();
    return readings;
  }

 private:
  static constexpr std::size_t samples_per_gate = 8;

  std::vector<reading> read(const round_plan& planned, const round_facts& facts, double seconds) {
    std::vector<reading> readings = read_round(facts, device_.traits());
    for (std::size_t i = 0; i < readings.size(); ++i) readings[i].body = planned.turns[i].body;
    // Warm-up runs are single, and the samples to be sized are batches.
    sizer_.learn(readings,
                 seconds * static_cast<double>(how_.batch) / static_cast<double>(planned.batch));
    return readings;
  }

  /// A big round may just have filled the queue, and one timeout may be the host's scheduler or a
  /// kernel being loaded. Two in a row for a single sample mean that something waits for the GPU.
  void note_timeout(std::size_t samples) {
    if (samples > 1) {
      sizer_.halve(samples);
    } else if (++lone_timeouts_ == 2) {
      lone_timeouts_ = 0;
      found_ = after_stall(found_, work_.around);
    }
  }

  device& device_;
  const job& work_;
  const options& how_;
  method found_;
  round_sizer sizer_;
  std::size_t copy_ = 1;  // Verification has just used copy 0.
  int lone_timeouts_ = 0;
  bool quick_ = false;
  double load_seconds_ = 0;
  double sm_clock_hz_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
