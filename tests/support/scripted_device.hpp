// A simulated GPU with a clock of its own, which follows a script instead of running kernels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include <gpubench/measure/detail/device.hpp>

/// How one body behaves.
struct body_script {
  /// The GPU's time for the body's `call`-th run.
  std::function<double(std::size_t call)> seconds = [](std::size_t) { return 10e-6; };
  double unrecorded_seconds = 0;  ///< More work, which leaves no record.
  double tracing_seconds = 0;     ///< What tracing adds.
  bool synchronises = false;
  bool escapes = false;
  std::size_t loads_on_call = SIZE_MAX;  ///< That one call waits for the GPU.
  std::size_t kernels = 1;
};

class scripted_device : public gpubench::detail::device {
 public:
  using round_plan = gpubench::detail::round_plan;
  using round_facts = gpubench::detail::round_facts;
  static constexpr double empty_pair_seconds = 2.3e-6;
  static constexpr double launch_seconds = 0.7e-6;
  static constexpr double evict_seconds = 17e-6;

  std::vector<body_script> scripts{1};
  double reset_seconds = 0;
  bool reset_synchronises = false;
  std::string no_trace;
  gpubench::detail::device_traits kind;
  std::function<double(double now)> sm_clock_hz = [](double) { return 2e9; };
  gpubench::detail::device_status condition;
  std::vector<round_plan> rounds;  ///< Every plan that it was given.

  round_facts run(const gpubench::detail::job& work, const round_plan& plan) override {
    rounds.push_back(plan);
    calls_.resize(scripts.size());
    round_facts facts;
    const bool gated = plan.pacing != gpubench::pacing_mode::ungated;
    if (gated) facts.sm_clock_hz = sm_clock_hz(now_);
    std::size_t queued = 0;
    for (const auto& turn : plan.turns) {
      if (facts.samples.size() % plan.samples_per_gate == 0) queued = 0;
      if (turn.body != gpubench::detail::no_body) queued += scripts[turn.body].kernels * plan.batch;
      const bool waited =
          gpubench::detail::blaming(turn.body, [&] { return run_sample(work, plan, turn, facts); });
      if (gated && (waited || (queued > 1020 && plan.timer != gpubench::timer_kind::graph))) {
        now_ += plan.gate_timeout_seconds;
        facts.gate_timed_out = true;
        break;
      }
    }
    now_ += 20e-6;
    return facts;
  }

  void poison(const gpubench::output& memory, unsigned char pattern) override {
    std::memset(memory.data(), pattern, memory.size_bytes());
  }
  [[nodiscard]] gpubench::detail::device_traits traits() const override { return kind; }
  std::string why_not_traceable() override { return no_trace; }
  gpubench::detail::device_status status() override { return condition; }
  double now() override { return now_; }
  void rest(double seconds) override { now_ += seconds; }

 private:
  /// Whether anything in it waited for the GPU.
  bool run_sample(const gpubench::detail::job& work, const round_plan& plan,
                  const gpubench::detail::turn& turn, round_facts& facts) {
    const std::size_t sample = facts.samples.size();
    const bool traced = plan.timer == gpubench::timer_kind::trace;
    const auto record = [&](bool in_body, double start, double seconds) {
      if (!traced || seconds <= 0) return;
      facts.activities.push_back({sample, in_body, std::llround(start * 1e9),
                                  std::llround((start + seconds) * 1e9), "kernel"});
    };
    gpubench::detail::sample_facts& times = facts.samples.emplace_back();
    times.event_seconds = times.host_seconds = empty_pair_seconds;
    if (turn.body == gpubench::detail::no_body) return false;

    if (work.around.reset) work.around.reset(nullptr, turn.copy);
    if (work.around.host_reset) work.around.host_reset();
    const double before = 5e-6 + reset_seconds + plan.evict_multiple * evict_seconds;
    const body_script& script = scripts[turn.body];
    bool waited =
        script.synchronises || (reset_synchronises && plan.pacing == gpubench::pacing_mode::queued);
    double seconds = traced ? script.tracing_seconds : 0;
    for (std::size_t run = 0; run < plan.batch; ++run) {
      work.bodies[turn.body].body(nullptr, (turn.copy + run) % work.copies);
      waited = waited || calls_[turn.body] == script.loads_on_call;
      seconds += script.seconds(calls_[turn.body]++);
    }

    record(false, now_, before);
    const bool early = script.escapes && plan.pacing != gpubench::pacing_mode::ungated;
    const double each = seconds / static_cast<double>(script.kernels);
    for (std::size_t k = 0; k < script.kernels; ++k) {
      record(true, now_ + (early ? 0 : before) + static_cast<double>(k) * each, each);
    }
    const double whole = seconds + script.unrecorded_seconds;
    if (script.escapes) {
      times.drain_seconds = whole;
    } else if (whole > 0) {
      times.event_seconds += launch_seconds + whole + (script.synchronises ? 8e-6 : 0);
    }
    times.enqueue_seconds = 3e-6;
    times.host_seconds = times.event_seconds + times.drain_seconds + 5e-6;
    now_ += before + times.host_seconds;
    return waited;
  }

  std::vector<std::size_t> calls_;
  double now_ = 0;
};
