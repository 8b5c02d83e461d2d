// Runs rounds on the current GPU and reports what happened, without judging it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>
#if __has_include(<cuda_profiler_api.h>)
#include <cuda_profiler_api.h>
#else
// Some toolkits ship this header apart, although the functions are in the runtime.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();
#endif

#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/attribution.hpp>
#include <gpubench/cuda/detail/counters.hpp>
#include <gpubench/cuda/detail/device_info.hpp>
#include <gpubench/cuda/detail/driver_watch.hpp>
#include <gpubench/cuda/detail/gate.hpp>
#include <gpubench/cuda/detail/graph_cache.hpp>
#include <gpubench/cuda/detail/handle.hpp>
#include <gpubench/cuda/detail/idle_wait.hpp>
#include <gpubench/cuda/detail/l2_cache.hpp>
#include <gpubench/cuda/detail/nvml.hpp>
#include <gpubench/cuda/detail/tracer.hpp>
#include <gpubench/cuda/event_timer.hpp>
#include <gpubench/cuda/nvtx.hpp>
#include <gpubench/measure/detail/calibration.hpp>
#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Outputs may be in device memory or in the host's.
inline void poison_anywhere(const output& memory, unsigned char pattern) {
  if (memory.size_bytes() == 0) return;
  cudaPointerAttributes where{};
  check(cudaPointerGetAttributes(&where, memory.data()), "poisoning an output");
  if (where.type == cudaMemoryTypeUnregistered || where.type == cudaMemoryTypeHost) {
    std::memset(memory.data(), pattern, memory.size_bytes());
  } else {
    check(cudaMemset(memory.data(), pattern, memory.size_bytes()), "poisoning an output");
    synchronize();
  }
}

class gpu_device : public device {
 public:
  explicit gpu_device(const cudaDeviceProp& properties = current_properties())
      : info_(describe_current_device(properties)), monitor_(info_.uuid) {
    // A blocking stream, so that work on the legacy default stream is ordered with it.
    check(cudaStreamCreate(own_stream_.place()), "creating a stream");
    stream_ = own_stream_.get();
    const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    traits_.launches_block = blocking != nullptr && std::atoi(blocking) == 1;
    info_.link_bytes_per_second = monitor_.link_bytes_per_second();
    const std::string driver = monitor_.driver_version();
    if (!driver.empty()) info_.driver = driver + " (" + info_.driver + ")";
  }

  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] l2_cache& cache() { return cache_; }
  [[nodiscard]] counter_reader& counters() { return counters_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] cudaStream_t own_stream() const { return own_stream_.get(); }
  void use_stream(cudaStream_t stream) { stream_ = stream; }

  /// Returns how long the rest of the device took once the stream was done.
  double wait_until_idle(const char* doing = "") { return idle_(stream_, doing); }

  /// Measures the traits, the first time.
  void calibrate(const device_code& code) {
    if (std::exchange(calibrated_, true)) return;
    settle_driver(code.evict);
    const auto pause = [&](cudaStream_t stream) {
      return cudaLaunchKernel(code.pause, dim3(1), dim3(1), nullptr, 0, stream);
    };
    check(pause(stream_), "calibrating");  // Loads it.
    const contender reference{.body = pause};
    traits_ = calibrated(*this, {.bodies = {&reference, 1}, .code = code});
    end_job();
    if (traits_.event_overhead_seconds <= 0) return;
    info_.tick_seconds = traits_.tick_seconds;
    info_.event_overhead_seconds = traits_.event_overhead_seconds;
  }

  round_facts run(const job& work, const round_plan& plan) override {
    const nvtx_range range(range_name(work, plan));
    prepare(work, plan);
    round_facts facts;
    bool gated = false;
    while (facts.samples.size() < plan.turns.size() && !gate_.timed_out()) {
      const turn& next = plan.turns[facts.samples.size()];
      gated = gated || next.pacing != pacing_mode::ungated;
      if (next.pacing == pacing_mode::queued) {
        run_queued(work, plan, facts);
      } else {
        blaming(next.body, [&] { run_alone(work, plan, facts); });
      }
    }

    facts.gate_timed_out = gate_.timed_out();
    facts.sm_clock_hz = gated ? gate_.sm_clock_hz() : 0;
    facts.tick_seconds = gated ? gate_.tick_seconds() : 0;
    mark(facts, speaker::engine_after);
    if (tracing_) marks_.add_to(facts, tracer::instance().collect());
    const auto weighed =
        plan.purpose == phase::weigh ? cache_.weighed_seconds() : std::vector<double>{};
    for (std::size_t i = 0; i < facts.samples.size(); ++i) {
      if (plan.timer != timer_kind::host) facts.samples[i].event_seconds = timers_[i].seconds();
      if (!weighed.empty()) facts.samples[i].weigh_seconds = weighed[i];
    }
    return facts;
  }

  counted_kernels count(const job& work, const round_plan& plan,
                        const counter_request& asked) override {
    const nvtx_range range(range_name(work, plan));
    set_tracing(false);
    turn next = plan.turns[0];
    const auto prepare_pass = [&] {
      // The profiler's own work has gone through L2, so a warm or rotating body runs in it first.
      for (std::size_t run = 0; run < work.copies && plan.evict_multiple <= 0; ++run) {
        reset_and_wait(work, next);
        enqueue_batch(work, next, 1, stream_);
        next.copy = (next.copy + 1) % work.copies;
      }
      reset_and_wait(work, next);
      evict(work, plan, {});
      wait_until_idle();
    };
    return counters_.count(asked, prepare_pass, [&] {
      enqueue_batch(work, next, 1, stream_);
      wait_until_idle();
    });
  }

  std::optional<double> watts_during(const std::function<void()>& load) override {
    return monitor_.watts_during(load);
  }

  /// Tracing stays on between rounds, but must not outlive the job.
  void end_job() {
    graphs_.clear();
    set_tracing(false);
  }

  void poison(const output& memory, unsigned char pattern) override {
    poison_anywhere(memory, pattern);
  }
  std::string why_not_traceable() override { return tracer::instance().why_unavailable(); }
  device_status status() override { return monitor_.status(); }
  [[nodiscard]] device_traits traits() const override { return traits_; }

 private:
  using speaker = attribution::speaker;

  static std::string range_name(const job& work, const round_plan& plan) {
    const bool one_body = work.bodies.size() == 1 || plan.turns.size() == 1;
    const std::size_t body = plan.turns.front().body;
    const std::string name = one_body && body != no_body ? work.bodies[body].name : "";
    constexpr std::array phases{"warm-up",  "probe",  "weigh",   "samples",    "audit",
                                "counters", "verify", "profile", "clock check"};
    return (name.empty() ? name : name + " ") + phases[static_cast<std::size_t>(plan.purpose)];
  }

  void set_tracing(bool on) {
    if (on == tracing_) return;
    tracing_ = on;
    tracer::instance().enable(on);
  }

  /// All that may allocate or synchronise, which nothing behind the gate may.
  void prepare(const job& work, const round_plan& plan) {
    set_tracing(plan.timer == timer_kind::trace);
    if (timers_.size() < plan.turns.size()) timers_.resize(plan.turns.size());
    if (work.code.evict != loaded_evict_) {
      // Loading a kernel lazily waits for the device.
      cache_.evict(full_eviction, 0, work.code.evict, stream_);
      loaded_evict_ = work.code.evict;
    }
    if (plan.purpose == phase::weigh) cache_.begin_weighing(plan.turns.size(), stream_);
    for (const turn& next : plan.turns) {
      if (plan.timer != timer_kind::graph || next.body == no_body || graphs_.find(next) != nullptr)
        continue;
      blaming(next.body, [&] {
        reset_and_wait(work, next);  // The graph holds what a call after the resets does.
        graphs_.capture(work, next, plan.batch, stream_);
        wait_until_idle();
      });
    }
    gate_.begin_round();
    marks_.clear();
  }

  /// Once a second stream has had some eight launches, the driver leaves a longer gap between
  /// kernels for good. Any sweep gets there, so get there first, or its first cases would be
  /// faster.
  void settle_driver(const void* evict) {
    constexpr int launches = 16;
    constexpr double a_sliver = 1e-4;
    for (cudaStream_t stream : {own_stream(), cudaStreamLegacy, own_stream()}) {
      for (int i = 0; i < launches; ++i) {
        cache_.evict(a_sliver, 0, evict, stream);
        check(cudaStreamSynchronize(stream));
      }
    }
  }

  /// For the sample under way, or after it.
  void mark(const round_facts& facts, speaker next) {
    if (tracing_) marks_.mark(facts.samples.size() - (next == speaker::engine_after ? 1 : 0), next);
  }

  void reset(const job& work, const turn& next) {
    if (next.body == no_body || !work.around.reset) return;
    work.around.reset(stream_, next.copy);
    check(cudaGetLastError(), "the reset failed");
  }

  void reset_and_wait(const job& work, const turn& next) {
    reset(work, next);
    if (work.around.reset) wait_until_idle();
    if (work.around.host_reset && next.body != no_body) {
      work.around.host_reset();
      wait_until_idle();
    }
  }

  void evict(const job& work, const round_plan& plan, const round_facts& facts) {
    mark(facts, speaker::engine_before);
    if (plan.purpose == phase::samples) cache_.shift_dirty_lines();
    if (plan.evict_persisting && plan.evict_multiple > 0) cache_.demote_persisting();
    cache_.evict(plan.evict_multiple, plan.turns[facts.samples.size()].dirty_share, work.code.evict,
                 stream_);
  }

  void weigh(const job& work, const round_plan& plan, const round_facts& facts) {
    if (plan.purpose == phase::weigh)
      cache_.weigh(facts.samples.size() - 1, work.code.evict, stream_);
  }

  double finish(round_facts& facts) {
    const double drain_seconds = wait_until_idle();
    if (tracing_ && driver_watch::instance().wait_for_other_contexts()) facts.other_context = true;
    return drain_seconds;
  }

  /// All the queued turns that come next.
  void run_queued(const job& work, const round_plan& plan, round_facts& facts) {
    const auto more = [&] {
      return facts.samples.size() < plan.turns.size() && !gate_.timed_out() &&
             plan.turns[facts.samples.size()].pacing == pacing_mode::queued;
    };
    while (more()) {
      mark(facts, speaker::engine_before);
      const gate::hold closed(gate_, work.code.gate, stream_, plan.gate_timeout_seconds);
      for (std::size_t i = 0; i == 0 || (i < plan.samples_per_gate && more()); ++i) {
        const turn& next = plan.turns[facts.samples.size()];
        blaming(next.body, [&] {
          mark(facts, speaker::reset);
          reset(work, next);
          evict(work, plan, facts);
          enqueue_sample(work, plan, facts);
          weigh(work, plan, facts);
        });
      }
    }
    finish(facts);
  }

  void run_alone(const job& work, const round_plan& plan, round_facts& facts) {
    const turn& next = plan.turns[facts.samples.size()];
    mark(facts, speaker::reset);
    reset_and_wait(work, next);
    if (next.pacing == pacing_mode::ungated) {
      run_ungated(work, plan, facts);
      if (next.linger_seconds > 0) rest(next.linger_seconds);
    } else {
      mark(facts, speaker::engine_before);
      const gate::hold closed(gate_, work.code.gate, stream_, plan.gate_timeout_seconds);
      evict(work, plan, facts);
      enqueue_sample(work, plan, facts);
    }
    weigh(work, plan, facts);
    finish(facts);
  }

  void run_ungated(const job& work, const round_plan& plan, round_facts& facts) {
    evict(work, plan, facts);
    wait_until_idle();
    std::optional<nvtx_range> profiled;
    if (plan.purpose == phase::profile) {
      check(cudaProfilerStart());
      profiled.emplace("body");
    }
    const double start = steady_seconds();
    enqueue_sample(work, plan, facts);
    facts.samples.back().drain_seconds = finish(facts);
    facts.samples.back().host_seconds = steady_seconds() - start;
    profiled.reset();
    if (plan.purpose == phase::profile) check(cudaProfilerStop());
  }

  /// Even traced samples get events: they keep a dependent launch from starting early.
  void enqueue_sample(const job& work, const round_plan& plan, round_facts& facts) {
    const std::size_t i = facts.samples.size();
    const turn& next = plan.turns[i];
    cudaGraphExec_t captured = plan.timer == timer_kind::graph ? graphs_.find(next) : nullptr;
    if (tracing_) driver_watch::instance().take_body_calls();
    if (plan.timer != timer_kind::host) timers_[i].start(stream_);
    mark(facts, speaker::body);
    const double start = steady_seconds();
    if (captured != nullptr) {
      check(cudaGraphLaunch(captured, stream_));
    } else if (next.body != no_body) {
      enqueue_batch(work, next, plan.batch, stream_);
    }
    facts.samples.push_back({.enqueue_seconds = steady_seconds() - start});
    mark(facts, speaker::engine_after);
    if (plan.timer != timer_kind::host) timers_[i].stop(stream_);

    if (!tracing_) return;
    const body_calls calls = driver_watch::instance().take_body_calls();
    facts.samples.back().allocated_bytes = calls.peak_bytes;
    facts.samples.back().launched_graph = calls.launched_graph;
    // In its first call a library may try a launch to see whether the GPU takes it.
    if (calls.status != 0 && plan.purpose != phase::warm_up) {
      throw error("the driver refused part of the body: " + driver_watch::refusal_in(calls));
    }
  }

  device_info info_;
  device_traits traits_;
  nvml_monitor monitor_;
  owned_stream own_stream_;
  cudaStream_t stream_ = nullptr;
  idle_wait idle_;
  gate gate_;
  l2_cache cache_;
  graph_cache graphs_;
  std::vector<event_timer> timers_;
  attribution marks_;
  counter_reader counters_;
  const void* loaded_evict_ = nullptr;
  bool tracing_ = false;
  bool calibrated_ = false;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
