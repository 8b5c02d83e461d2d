// Keeps one measurement's heat from slowing the next.
#pragma once

#include <algorithm>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class thermostat {
 public:
  /// The highest SM clock that the GPU has been seen to hold.
  [[nodiscard]] double rested_hz() const { return rested_hz_; }

  void observe(double sm_clock_hz) { rested_hz_ = std::max(rested_hz_, sm_clock_hz); }

  void note_load_ended(device& gpu) { recovered_by_ = gpu.now() + gpu.traits().recovery_seconds; }

  /// Waits for a clock that recent load has pulled down. Later than that a low clock means an
  /// idle GPU, which waiting would not help.
  void cool_down(device& gpu, const job& work) {
    if (gpu.now() >= recovered_by_) return;
    const round_plan empty{.turns = {{.body = no_body, .pacing = pacing_mode::queued}},
                           .gate_timeout_seconds = 5e-3,
                           .purpose = phase::clock_check};
    for (;;) {
      const double hz = gpu.run(work, empty).sm_clock_hz;
      if (hz == 0 || hz >= 0.98 * rested_hz_) return;
      if (gpu.now() >= recovered_by_) {
        rested_hz_ = hz;  // This is the GPU's new normal, so do not wait for more again.
        return;
      }
      gpu.rest(0.01);
    }
  }

 private:
  double rested_hz_ = 0;
  double recovered_by_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
