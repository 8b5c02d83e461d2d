// The method: how the bodies allow themselves to be measured, and what changes that.
#pragma once

#include <span>

#include <gpubench/core/hooks.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/reading.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Samples taken under another method are void.
struct method {
  pacing_mode pacing = pacing_mode::queued;
  bool host_paced = false;
  bool escaped = false;
  bool untraceable = false;  ///< Some sample left no record.

  bool operator==(const method&) const = default;
};

inline method best_method(const hooks& around, timer_kind asked) {
  if (asked == timer_kind::host) return {.pacing = pacing_mode::ungated};
  // A reset that is not enqueued would run for a whole group before any of its bodies had.
  const bool on_host = around.host_reset || (around.reset && !around.reset.takes_stream());
  return {.pacing = on_host ? pacing_mode::stepped : pacing_mode::queued};
}

inline method after_escape(method found) {
  found.escaped = true;
  found.pacing = pacing_mode::ungated;
  return found;
}

inline method after_records(method found, std::span<const reading> traced) {
  for (const reading& sample : traced) {
    if (sample.escaped) found = after_escape(found);
    if (sample.body_operations == 0) found.untraceable = true;
  }
  return found;
}

/// Something waits for the GPU. It may be only the reset, which can run before the gate.
inline method after_stall(method found, const hooks& around) {
  const bool try_reset = found.pacing == pacing_mode::queued && around.reset;
  found.pacing = try_reset ? pacing_mode::stepped : pacing_mode::ungated;
  found.host_paced = !try_reset;
  return found;
}

/// The clock that the method leaves no choice of, or else `automatic`.
inline timer_kind clock_for(const method& found, timer_kind asked, bool traceable) {
  const bool traced = traceable && !found.untraceable;
  if (asked == timer_kind::host) return asked;
  if (found.escaped) return traced ? timer_kind::trace : timer_kind::host;
  return traced || asked == timer_kind::graph ? asked : timer_kind::event;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
