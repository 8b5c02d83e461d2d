// Tells the host's work inside a GPU body from the cost of launching, which the gate hides.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <gpubench/measure/detail/device.hpp>
#include <gpubench/measure/detail/reading.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// The most that launching explains. A library such as cuBLAS takes three times as long as a bare
/// launch, and five times just after the host has waited.
inline double launch_allowance(const device_traits& traits, std::size_t operations,
                               std::size_t calls) {
  return traits.launch_seconds * static_cast<double>(5 * std::max(operations, calls) + calls);
}

/// A call that is far slower than launching explains. Tracing alone costs the host 100 µs at times.
inline bool is_hitch(const reading& sample, double allowance) {
  return sample.enqueue_seconds > 4 * allowance + 300e-6;
}

/// Without records: how many launches a gated sample can hold that would cost more than they run.
inline std::size_t guessed_operations(const device_traits& traits, const reading& gated) {
  return static_cast<std::size_t>(gated.event_seconds / (2 * traits.launch_seconds));
}

/// Whether the host took longer than `allowance`, and the GPU stood idle for it. Without records,
/// `busy_seconds` is 0.
inline bool host_holds_gpu_back(const reading& ungated, double busy_seconds, double allowance,
                                const device_traits& traits) {
  if (ungated.enqueue_seconds <= allowance) return false;
  const bool host_ended_last =
      ungated.enqueue_seconds >= ungated.event_seconds - traits.event_excess_seconds;
  const double idle_seconds =
      busy_seconds > 0 ? ungated.event_seconds - busy_seconds : ungated.enqueue_seconds;
  return host_ended_last || idle_seconds > allowance / 2 + 0.02 * ungated.event_seconds;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
