// Every warning about how a row was measured: when it applies, and its fix.
#pragma once

#include <string>
#include <utility>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/measurement.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/measure/detail/diagnose.hpp>
#include <gpubench/measure/detail/method.hpp>
#include <gpubench/measure/detail/series.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// What is known of a body besides its measurement.
struct circumstances {
  const job& work;
  const options& how;
  const device_traits& traits;
  const method& found;
  const series& samples;
  std::string no_trace;  ///< Why a GPU's rounds cannot be traced.
  std::size_t other_processes;
  double rested_hz;
};

inline void add_warnings(measurement& m, const circumstances& c) {
  const auto warn = [&](bool applies, const char* code, std::string message) {
    if (applies) m.warnings.push_back({code, std::move(message)});
  };
  const auto add = [&](const diagnosis& found) {
    if (found) m.warnings.push_back(*found);
  };
  const method& found = c.found;
  const bool on_host = !c.traits.asynchronous;
  const bool wanted_trace =
      c.how.timer == timer_kind::automatic || c.how.timer == timer_kind::trace;
  const bool records_miss = found.untraceable || (c.samples.records_miss_work(c.traits) &&
                                                  !found.host_paced && !found.escaped);

  warn(found.host_paced, "host-paced",
       "the body synchronises, is slow on the host or overfills the queue, so its time includes "
       "the host's; allocate and synchronise outside it");
  warn(found.escaped, "escaped-work",
       "work ran outside the benchmark's stream, and was counted; launch on the stream, or join "
       "it with cudaStreamWaitEvent");
  warn(wanted_trace && records_miss, "records-miss-work",
       std::string("CUPTI's records miss part of the body (a conditional graph, a device-side "
                   "launch or a host function); ") +
           (m.timer == timer_kind::trace ? "use --timer event for the whole time"
                                         : "this time is the whole, by events"));
  warn(wanted_trace && !c.no_trace.empty(), "no-trace",
       "timed without CUPTI, which reads about 3 µs high: " + c.no_trace);
  warn(!on_host && c.work.code.debug_build, "debug-build",
       "the device code was compiled with -G; rebuild without it");
  warn((on_host || found.host_paced) && c.work.code.unoptimised_host, "debug-build",
       "the benchmark's file was compiled without optimisation; rebuild with -O2, or with "
       "CMAKE_BUILD_TYPE=Release");
  warn(c.other_processes > 0, "shared-gpu",
       std::to_string(c.other_processes) +
           (c.other_processes == 1 ? " other process is" : " other processes are") +
           " using this GPU; stop them or choose another with -d");
  warn(m.cache == cache_mode::cold && m.batch > 1, "cold-batch",
       "only the first run of each batch is cold; use --cache warm or rotate");
  warn(m.cache == cache_mode::rotate && c.work.rotation_fits_cache, "small-rotation",
       "even the most copies of this data fit in L2; use --cache cold");
  if (c.how.sustain_seconds <= 0) add(throttled(m.gpu, c.rested_hz));

  const auto batch = static_cast<double>(m.batch);
  const bool exact = m.timer == timer_kind::trace || on_host;
  add(odd_shape(
      m,
      (exact ? 8 * c.traits.resolution_seconds(m.timer) : c.traits.event_jitter_seconds) / batch));
  add(stopped_by_budget(m));
  warn(on_host && m.time.median * batch < 200e-9, "too-short",
       "reading the clock is a large part of this time; use --batch");
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
