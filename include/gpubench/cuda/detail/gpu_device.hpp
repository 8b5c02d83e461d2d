// Runs rounds on the current GPU and reports what happened, without judging it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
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
#include <gpubench/cuda/detail/device_info.hpp>
#include <gpubench/cuda/detail/gate.hpp>
#include <gpubench/cuda/detail/graph_cache.hpp>
#include <gpubench/cuda/detail/handle.hpp>
#include <gpubench/cuda/detail/l2_cache.hpp>
#include <gpubench/cuda/detail/nvml.hpp>
#include <gpubench/cuda/detail/tracer.hpp>
#include <gpubench/cuda/event_timer.hpp>
#include <gpubench/cuda/nvtx.hpp>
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
  gpu_device() : info_(describe_current_device()), monitor_(info_.uuid) {
    // A blocking stream, so that work on the legacy default stream is ordered with it.
    check(cudaStreamCreate(own_stream_.place()), "creating a stream");
    stream_ = own_stream_.get();
    const std::string driver = monitor_.driver_version();
    if (!driver.empty()) info_.driver = driver + " (" + info_.driver + ")";
  }

  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] l2_cache& cache() { return cache_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] cudaStream_t own_stream() const { return own_stream_.get(); }
  void use_stream(cudaStream_t stream) { stream_ = stream; }

  round_facts run(const job& work, const round_plan& plan) override {
    const nvtx_range range(range_name(work, plan));
    prepare(work, plan);
    gate_.begin_round();
    mark();
    round_facts facts;
    if (plan.pacing == pacing_mode::queued) {
      run_queued(work, plan, facts);
    } else {
      for (std::size_t i = 0; i < plan.turns.size() && !facts.gate_timed_out; ++i) {
        blaming(plan.turns[i].body, [&] { run_alone(work, plan, facts); });
      }
    }
    if (plan.pacing != pacing_mode::ungated) facts.sm_clock_hz = gate_.sm_clock_hz();
    for (std::size_t i = 0; i < facts.samples.size() && plan.timer != timer_kind::host; ++i) {
      facts.samples[i].event_seconds = timers_[i].seconds();
    }
    if (tracing_) attribute(tracer::instance().collect(), facts);
    return facts;
  }

  /// Tracing stays on between rounds, as switching it is slow, but must not outlive the job.
  void end_job() {
    graphs_.clear();
    set_tracing(false);
  }

  void poison(const output& memory, unsigned char pattern) override {
    poison_anywhere(memory, pattern);
  }
  std::string why_not_traceable() override { return tracer::instance().why_unavailable(); }
  device_status status() override { return monitor_.status(); }
  [[nodiscard]] device_traits traits() const override { return {}; }

 private:
  static std::string range_name(const job& work, const round_plan& plan) {
    const bool one_body = work.bodies.size() == 1 || plan.turns.size() == 1;
    const std::size_t body = plan.turns.front().body;
    const std::string name = one_body && body != no_body ? work.bodies[body].name : "";
    constexpr std::array phases{"warm-up", "probe", "samples", "verify", "profile", "clock check"};
    return (name.empty() ? name : name + " ") + phases[static_cast<std::size_t>(plan.purpose)];
  }

  void set_tracing(bool on) {
    if (on == tracing_) return;
    tracing_ = on;
    tracer::instance().enable(on);
  }

  /// All that may allocate or synchronise, which nothing behind the gate may.
  void prepare(const job& work, const round_plan& plan) {
    if (!work.profile && !std::exchange(driver_settled_, true)) settle_driver(work.code.evict);
    set_tracing(plan.timer == timer_kind::trace);
    if (timers_.size() < plan.turns.size()) timers_.resize(plan.turns.size());
    marks_.clear();
    if (work.code.evict != loaded_evict_) {
      cache_.evict(full_eviction, work.code.evict,
                   stream_);  // Loading a kernel lazily waits for the device.
      loaded_evict_ = work.code.evict;
    }
    if (plan.timer != timer_kind::graph) return;
    for (const turn& next : plan.turns) {
      blaming(next.body, [&] { graphs_.get(work, next, plan.batch, stream_); });
    }
    synchronize();
  }

  /// Once a second stream has had some eight launches, the driver leaves a longer gap between
  /// kernels for good. Any sweep gets there, so get there first, or its first cases would be
  /// faster.
  void settle_driver(const void* evict) {
    constexpr int launches = 16;
    constexpr double a_sliver = 1e-4;
    for (cudaStream_t stream : {own_stream(), cudaStreamLegacy, own_stream()}) {
      for (int i = 0; i < launches; ++i) {
        cache_.evict(a_sliver, evict, stream);
        check(cudaStreamSynchronize(stream));
      }
    }
  }

  void mark() {
    if (tracing_) marks_.push_back(tracer::mark());
  }

  void reset(const job& work, const turn& next) {
    if (next.body == no_body || !work.around.reset) return;
    work.around.reset(stream_, next.copy);
    check(cudaGetLastError(), "the reset failed");
  }

  void run_queued(const job& work, const round_plan& plan, round_facts& facts) {
    while (facts.samples.size() < plan.turns.size() && !gate_.timed_out()) {
      const gate::hold closed(gate_, work.code.gate, stream_, plan.gate_timeout_seconds);
      const std::size_t end =
          std::min(facts.samples.size() + plan.samples_per_gate, plan.turns.size());
      for (std::size_t i = facts.samples.size(); i < end && !gate_.timed_out(); ++i) {
        blaming(plan.turns[i].body, [&] {
          reset(work, plan.turns[i]);
          cache_.evict(plan.evict_multiple, work.code.evict, stream_);
          enqueue_sample(work, plan, facts);
        });
      }
    }
    synchronize();
    facts.gate_timed_out = gate_.timed_out();
  }

  void run_alone(const job& work, const round_plan& plan, round_facts& facts) {
    const turn& next = plan.turns[facts.samples.size()];

    reset(work, next);
    if (work.around.reset) synchronize();
    if (work.around.host_reset && next.body != no_body) {
      work.around.host_reset();
      synchronize();
    }
    if (plan.pacing == pacing_mode::ungated) {
      run_ungated(work, plan, facts);
      return;
    }
    {
      const gate::hold closed(gate_, work.code.gate, stream_, plan.gate_timeout_seconds);
      cache_.evict(plan.evict_multiple, work.code.evict, stream_);
      enqueue_sample(work, plan, facts);
    }
    synchronize();
    facts.gate_timed_out = gate_.timed_out();
  }

  void run_ungated(const job& work, const round_plan& plan, round_facts& facts) {
    cache_.evict(plan.evict_multiple, work.code.evict, stream_);
    synchronize();
    std::optional<nvtx_range> profiled;
    if (plan.purpose == phase::profile) {
      check(cudaProfilerStart());
      profiled.emplace("body");
    }
    const double start = steady_seconds();
    enqueue_sample(work, plan, facts);
    if (plan.timer != timer_kind::host) check(cudaStreamSynchronize(stream_));
    const double stream_done = steady_seconds();
    synchronize();
    const double end = steady_seconds();
    facts.samples.back().host_seconds = end - start;
    facts.samples.back().drain_seconds = end - stream_done;
    profiled.reset();
    if (plan.purpose == phase::profile) check(cudaProfilerStop());
  }

  /// Even traced samples get events: they keep a dependent launch from starting early.
  void enqueue_sample(const job& work, const round_plan& plan, round_facts& facts) {
    const std::size_t i = facts.samples.size();
    const turn& next = plan.turns[i];
    const bool graph = plan.timer == timer_kind::graph;
    cudaGraphExec_t captured = graph ? graphs_.get(work, next, plan.batch, stream_) : nullptr;
    mark();
    if (plan.timer != timer_kind::host) timers_[i].start(stream_);
    const double start = steady_seconds();
    if (graph) {
      check(cudaGraphLaunch(captured, stream_));
    } else if (next.body != no_body) {
      enqueue_batch(work, next, plan.batch, stream_);
    }
    const double end = steady_seconds();
    if (plan.timer != timer_kind::host) timers_[i].stop(stream_);
    mark();
    facts.samples.push_back({.enqueue_seconds = end - start});
  }

  /// The marks are: the round's start, then each body's start and end.
  void attribute(const trace& records, round_facts& facts) const {
    facts.records_dropped = records.dropped;
    const auto since_start = [&](std::uint32_t id) { return id - marks_.front(); };  // Ids wrap.
    for (const traced_operation& operation : records.operations) {
      const auto after =
          std::ranges::upper_bound(marks_, since_start(operation.call), {}, since_start);
      if (after == marks_.end()) continue;  // From before this round.
      const auto interval = static_cast<std::size_t>(after - marks_.begin()) - 1;
      facts.activities.push_back({.sample = interval / 2,
                                  .in_body = interval % 2 == 1,
                                  .start_ns = operation.start_ns,
                                  .end_ns = operation.end_ns,
                                  .name = operation.name});
    }
  }

  device_info info_;
  nvml_monitor monitor_;
  owned_stream own_stream_;
  cudaStream_t stream_ = nullptr;
  gate gate_;
  l2_cache cache_;
  graph_cache graphs_;
  std::vector<event_timer> timers_;
  std::vector<std::uint32_t> marks_;
  const void* loaded_evict_ = nullptr;
  bool tracing_ = false;
  bool driver_settled_ = false;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
