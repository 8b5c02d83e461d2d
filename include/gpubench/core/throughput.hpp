// Throughput and ratio: the metrics that follow from declared work and a time.
#pragma once

#include <vector>

#include <gpubench/core/ratio.hpp>
#include <gpubench/core/result.hpp>

namespace gpubench {

/// The rates of whatever `work` declares: `items_per_second`, `bytes_per_second` (of input),
/// `bandwidth` (reads and writes), `peak_share` (of a given peak) and `flops_per_second`.
inline std::vector<metric> throughput(const workload& work, double seconds,
                                      double peak_bytes_per_second = 0) {
  std::vector<metric> rates;
  const auto add = [&](const char* name, double amount, const char* unit) {
    if (amount > 0 && seconds > 0) rates.push_back({name, amount / seconds, unit});
  };
  const double moved_bytes = work.read_bytes + work.written_bytes;
  add("items_per_second", work.items, "items/s");
  add("bytes_per_second", work.input_bytes, "B/s");
  add("bandwidth", moved_bytes, "B/s");
  if (peak_bytes_per_second > 0) add("peak_share", 100 * moved_bytes / peak_bytes_per_second, "%");
  add("flops_per_second", work.flops, "FLOP/s");
  return rates;
}

}  // namespace gpubench
