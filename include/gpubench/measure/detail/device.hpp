// The seam between deciding and doing: a device runs a round as planned and returns bare facts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/clock.hpp>
#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/enums.hpp>
#include <gpubench/core/hooks.hpp>
#include <gpubench/core/measurement.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// In place of a body's index: time nothing, which shows what an empty event pair reads.
inline constexpr std::size_t no_body = std::numeric_limits<std::size_t>::max();

/// Enough to evict even the lines that a reset has just written.
inline constexpr double full_eviction = 3;

/// What the decisions need to know of a device. The defaults are those of an H100.
struct device_traits {
  bool asynchronous = true;             ///< Bodies enqueue work on it, rather than do it.
  double tick_seconds = 32e-9;          ///< The step of its clock.
  double event_jitter_seconds = 2e-6;   ///< Events wander by this whatever the body does.
  double event_excess_seconds = 10e-6;  ///< The most that they exceed the records' span by.
  double shortest_work_seconds = 0.5e-6;
  double idle_wait_seconds = 15e-6;   ///< The most that it takes to wait for it when it is idle.
  double quick_body_seconds = 18e-6;  ///< Too short to dirty much of the cache.
  double recovery_seconds = 1;        ///< For its clock to be back after a heavy load.
  std::size_t queue_entries = 900;    ///< A launch blocks at about 1,020; events count too.

  /// A little over a tick, since CUPTI scales its records and rounds them to nanoseconds.
  [[nodiscard]] double resolution_seconds(timer_kind clock) const {
    return clock == timer_kind::host ? 10e-9 : tick_seconds * 33 / 32;
  }
};

enum class phase { warm_up, probe, samples, verify, profile, clock_check };

/// One sample to take. A batch runs on the copies that follow `copy`.
struct turn {
  std::size_t body = 0;
  std::size_t copy = 0;
};

struct round_plan {
  std::vector<turn> turns{};
  timer_kind timer = timer_kind::event;  ///< `trace` reads the events too.
  pacing_mode pacing = pacing_mode::ungated;
  double evict_multiple = 0;  ///< How many times the size of L2 to read before each sample.
  std::size_t batch = 1;
  /// Queued samples come in groups, each behind a gate, so that one runs while the next is
  /// enqueued.
  std::size_t samples_per_gate = 1;
  double gate_timeout_seconds = 0;
  phase purpose = phase::samples;
};

/// One kernel, copy or fill, by the GPU's own record.
struct activity {
  std::size_t sample = 0;
  bool in_body = false;  ///< Else it came before: the gate, the reset or the eviction.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::string_view name{};  ///< Owned by the device.
};

/// Times of a whole batch.
struct sample_facts {
  double event_seconds = 0;
  double enqueue_seconds = 0;  ///< The host's time inside the body.
  double host_seconds = 0;     ///< Ungated only: from the call until the device is idle.
  double drain_seconds = 0;    ///< Ungated only: from the end event until the device is idle.
};

struct round_facts {
  std::vector<sample_facts> samples{};  ///< One for each turn, unless the gate timed out.
  std::vector<activity> activities{};
  bool gate_timed_out = false;
  bool records_dropped = false;
  double sm_clock_hz = 0;  ///< As the gate measured it; 0 if there was no gate.
};

struct device_status {
  gpu_condition condition{};
  std::size_t other_processes = 0;
};

class device {
 public:
  device() = default;
  device(const device&) = delete;
  device& operator=(const device&) = delete;
  virtual ~device() = default;

  /// Starts and ends with the device idle. Throws `body_failure` if a body or a hook fails.
  virtual round_facts run(const job& work, const round_plan& plan) = 0;
  virtual void poison(const output& memory, unsigned char pattern) = 0;
  [[nodiscard]] virtual device_traits traits() const = 0;

  /// Empty if rounds can be traced.
  virtual std::string why_not_traceable() = 0;
  virtual device_status status() = 0;
  /// Seconds on a steady clock.
  virtual double now() { return steady_seconds(); }
  virtual void rest(double seconds) { sleep_seconds(seconds); }
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
