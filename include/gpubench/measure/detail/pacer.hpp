// Runs rounds, and finds the way of feeding the device that the bodies allow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/enums.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/round_sizer.hpp>
#include <gpubench/measure/detail/reading.hpp>
#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail {

/// What has been found out about the bodies. Samples taken under another method are void.
struct method {
  pacing_mode pacing = pacing_mode::queued;
  bool host_paced = false;
  bool escaped = false;
  bool untraceable = false;  ///< Some sample left no record.

  bool operator==(const method&) const = default;
};

struct taken_sample {
  std::size_t body = 0;
  reading read{};
};

class round_runner {
 public:
  round_runner(device& target, job& work, const options& how, bool on_gpu)
      : device_(target), work_(work), how_(how), on_gpu_(on_gpu) {
    found_.pacing = best_pacing();
  }

  [[nodiscard]] const method& found() const { return found_; }
  [[nodiscard]] const round_sizer& sizer() const { return sizer_; }
  [[nodiscard]] double load_seconds() const { return load_seconds_; }
  [[nodiscard]] double sm_clock_hz() const { return sm_clock_hz_; }

  /// Reading 1.25 x L2 evicts all clean lines. Dirty ones take longer: 1.5 x for the little that a
  /// quick body can write, and 2 x for any other's.
  [[nodiscard]] double evict_multiple() const {
    if (!on_gpu_ || how_.cache != cache_mode::cold) return 0;
    if (work_.around.reset || work_.around.host_reset) return full_eviction;
    return quick_ ? 1.5 : 2;
  }

  void note_probed_time(double event_seconds) { quick_ = event_seconds < 18e-6 && !found_.escaped; }

  /// A graph replaces the host's part of the body, so what that part forced no longer holds.
  void forget_host_pacing() {
    found_ = {.pacing = best_pacing(), .untraceable = found_.untraceable};
  }

  /// One sample that counts whatever it shows, and that sizes the first rounds.
  reading run_checked(const round_plan& planned) {
    const double start = device_.now();
    std::vector<reading> readings = read_round(device_.run(work_, planned));
    learn(planned, readings, device_.now() - start);
    return std::move(readings.front());
  }

  void assume_escaped() {
    found_.escaped = true;
    found_.pacing = pacing_mode::ungated;
  }

  /// A plan under the current method, for `turns`.
  [[nodiscard]] round_plan plan(std::vector<turn> turns, timer_kind clock,
                                std::string_view purpose) const {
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
    for (turn& entry : next) {
      entry = {.body = balanced_turn(position++, work_.bodies.size()), .copy = next_copy()};
    }
    return next;
  }

  std::size_t next_copy() {
    if (!on_gpu_ || how_.cache != cache_mode::rotate) return 0;
    const std::size_t copy = copy_ % work_.copies;
    copy_ = copy + how_.batch;
    return copy;
  }

  /// The round's samples; none if it was void, in which case the next attempt will differ.
  std::vector<taken_sample> run(const round_plan& planned) {
    const double start = device_.now();
    const round_facts facts = device_.run(work_, planned);
    const double seconds = device_.now() - start;
    if (facts.gate_timed_out) {
      note_timeout(planned);
      return {};
    }
    lone_timeouts_ = 0;
    load_seconds_ += seconds;
    if (facts.sm_clock_hz > 0) sm_clock_hz_ = facts.sm_clock_hz;

    std::vector<reading> readings = read_round(facts);
    learn(planned, readings, seconds);
    const method before = found_;
    if (planned.timer == timer_kind::trace) judge_records(readings);
    std::vector<taken_sample> taken;
    for (std::size_t i = 0; i < readings.size() && found_.pacing == before.pacing; ++i) {
      taken.push_back({planned.turns[i].body, std::move(readings[i])});
    }
    return taken;
  }

 private:
  static constexpr std::size_t samples_per_gate = 8;

  [[nodiscard]] pacing_mode best_pacing() const {
    if (!on_gpu_ || how_.timer == timer_kind::host) return pacing_mode::ungated;
    // A reset that is not enqueued would run for a whole group before any of its bodies had.
    const hooks& around = work_.around;
    const bool on_host = around.host_reset || (around.reset && !around.reset.takes_stream());
    return on_host ? pacing_mode::stepped : pacing_mode::queued;
  }

  /// Warm-up runs are single, and the samples to be sized are batches.
  void learn(const round_plan& planned, const std::vector<reading>& readings, double seconds) {
    sizer_.learn(readings,
                 seconds * static_cast<double>(how_.batch) / static_cast<double>(planned.batch));
  }

  void judge_records(const std::vector<reading>& readings) {
    for (const reading& sample : readings) {
      if (sample.escaped) assume_escaped();
      if (sample.body_operations == 0) found_.untraceable = true;
    }
  }

  /// A big round may just have filled the queue, and one timeout may be the host's scheduler or a
  /// kernel being loaded. Two in a row for a single sample mean that something waits for the GPU.
  void note_timeout(const round_plan& planned) {
    if (planned.turns.size() > 1) {
      sizer_.halve(planned.turns.size());
      return;
    }
    if (++lone_timeouts_ < 2) return;
    lone_timeouts_ = 0;
    if (found_.pacing == pacing_mode::queued && work_.around.reset) {
      found_.pacing = pacing_mode::stepped;  // It may be only the reset, which can run before.
    } else {
      found_.pacing = pacing_mode::ungated;
      found_.host_paced = true;
    }
  }

  device& device_;
  job& work_;
  const options& how_;
  bool on_gpu_;

  method found_;
  round_sizer sizer_;
  std::size_t copy_ = 1;  // Verification has just used copy 0.
  int lone_timeouts_ = 0;
  bool quick_ = false;
  double load_seconds_ = 0;
  double sm_clock_hz_ = 0;
};

}  // namespace gpubench::detail
