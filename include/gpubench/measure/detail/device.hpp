// The seam between deciding and doing: a device runs a round as planned and returns bare facts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/enums.hpp>
#include <gpubench/core/hooks.hpp>
#include <gpubench/core/measurement.hpp>

namespace gpubench::detail {

/// In place of a body's index: time nothing, which shows what an empty event pair reads.
inline constexpr std::size_t no_body = std::numeric_limits<std::size_t>::max();

/// Enough to evict even the lines that a reset has just written.
inline constexpr double full_eviction = 3;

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
  std::string_view purpose{};  ///< Names the round's NVTX range.
  bool profiled = false;       ///< Tell a profiler to capture the body.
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

  /// Starts and ends with the device idle. Throws if a body or a hook fails.
  virtual round_facts run(job& work, const round_plan& plan) = 0;
  virtual void poison(const output& memory, unsigned char pattern) = 0;
  /// Empty if rounds can be traced.
  virtual std::string why_not_traceable() = 0;
  virtual device_status status() = 0;
  /// Seconds on a steady clock.
  virtual double now() = 0;
  virtual void rest(double seconds) = 0;
};

}  // namespace gpubench::detail
