// Reads a round's facts: what each sample took, and whether the clocks saw all of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

struct kernel_total {
  std::string_view name{};
  std::size_t calls = 0;
  double seconds = 0;
};

/// Times of a whole batch.
struct reading : sample_facts {
  std::size_t body = 0;
  std::size_t body_operations = 0;  ///< Records of the body. Without any, the span is unknown.
  std::size_t operations = 0;       ///< With those of the reset and the eviction.
  double span_seconds = 0;
  double busy_seconds = 0;
  bool escaped = false;  ///< Some of the work was not ordered by the benchmark's stream.
  std::vector<kernel_total> kernels{};

  [[nodiscard]] double seconds_by(timer_kind clock) const {
    if (clock == timer_kind::trace) return span_seconds;
    return clock == timer_kind::host ? host_seconds : event_seconds;
  }
};

inline double seconds_between(std::int64_t start_ns, std::int64_t end_ns) {
  return static_cast<double>(end_ns - start_ns) / 1e9;
}

/// `body` is one sample's records in order of their start; `ready_ns` is when its reset and
/// eviction had ended.
inline void read_records(reading& sample, const std::vector<activity>& body, std::int64_t ready_ns,
                         const device_traits& traits) {
  std::int64_t covered_ns = body.front().start_ns;
  std::int64_t busy_ns = 0;
  for (const activity& record : body) {
    busy_ns += std::max(record.end_ns, covered_ns) - std::max(record.start_ns, covered_ns);
    covered_ns = std::max(covered_ns, record.end_ns);

    auto total = std::find_if(sample.kernels.begin(), sample.kernels.end(),
                              [&](const kernel_total& seen) { return seen.name == record.name; });
    if (total == sample.kernels.end()) total = sample.kernels.insert(total, {.name = record.name});
    ++total->calls;
    total->seconds += seconds_between(record.start_ns, record.end_ns);
  }
  sample.body_operations = body.size();
  sample.span_seconds = seconds_between(body.front().start_ns, covered_ns);
  sample.busy_seconds = seconds_between(0, busy_ns);

  // The slack allows for the engines' timestamps and the two clocks not quite agreeing.
  const double slack = traits.event_jitter_seconds;
  const bool began_early = body.front().start_ns + std::llround(slack / 2 * 1e9) < ready_ns;
  const bool outlasted_events = sample.span_seconds > 1.01 * sample.event_seconds + slack;
  sample.escaped = began_early || outlasted_events;
}

inline std::vector<reading> read_round(const round_facts& facts, const device_traits& traits = {}) {
  const std::size_t count = facts.samples.size();
  std::vector<reading> readings(count);
  std::vector<std::vector<activity>> bodies(count);
  std::vector<std::int64_t> ready_ns(count, std::numeric_limits<std::int64_t>::min());
  for (const activity& record : facts.activities) {
    ++readings[record.sample].operations;
    if (record.in_body) {
      bodies[record.sample].push_back(record);
    } else {
      ready_ns[record.sample] = std::max(ready_ns[record.sample], record.end_ns);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<sample_facts&>(readings[i]) = facts.samples[i];
    if (bodies[i].empty() || facts.records_dropped) continue;
    std::sort(bodies[i].begin(), bodies[i].end(),
              [](const activity& a, const activity& b) { return a.start_ns < b.start_ns; });
    read_records(readings[i], bodies[i], ready_ns[i], traits);
  }
  return readings;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
