// The samples of one body, clock by clock.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/enums.hpp>
#include <gpubench/core/measurement.hpp>
#include <gpubench/measure/detail/reading.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class series {
 public:
  /// Adds a sample of `batch` runs, read on `clock`.
  void add(timer_kind clock, const reading& sample, std::size_t batch) {
    const auto runs = static_cast<double>(batch);
    enqueue_.push_back(sample.enqueue_seconds / runs);
    times_[static_cast<std::size_t>(clock)].push_back(sample.seconds_by(clock) / runs);
    if (clock == timer_kind::trace) add_records(sample, runs);
    if (clock == timer_kind::calibrated) {
      times_[static_cast<std::size_t>(timer_kind::event)].push_back(sample.event_seconds / runs);
    }
  }

  [[nodiscard]] const std::vector<double>& times(timer_kind clock) const {
    return times_[static_cast<std::size_t>(clock)];
  }

  /// What events read beyond the records' span and their own overhead is work that leaves no
  /// record: a conditional graph, a launch from the device, or a host function.
  [[nodiscard]] bool records_miss_work(const device_traits& traits) const {
    return median_of(unseen_) > traits.event_excess_seconds +
                                    traits.join_seconds * static_cast<double>(streams_ - 1) +
                                    0.005 * median_of(times(timer_kind::trace));
  }

  /// Fills in the times, with `headline` as the row's clock.
  void describe(measurement& m, timer_kind headline) const {
    m.timer = headline;
    m.samples = times(headline);
    for (std::size_t clock = 0; clock < times_.size(); ++clock) {
      if (times_[clock].empty()) continue;
      m.clocks.push_back({static_cast<timer_kind>(clock), summarize(times_[clock])});
      if (m.clocks.back().timer == headline) m.time = m.clocks.back().time;
    }
    if (!busy_.empty()) m.busy_seconds = median_of(busy_);
    if (median_of(enqueue_) > 0) m.enqueue_seconds = median_of(enqueue_);
    for (const kernel_series& kernel : kernels_) {
      m.kernels.push_back({.name = std::string(kernel.name),
                           .calls = kernel.calls / static_cast<double>(kernel.seconds.size()),
                           .seconds = median_of(kernel.seconds)});
    }
  }

 private:
  struct kernel_series {
    std::string_view name{};
    double calls = 0;
    std::vector<double> seconds{};
  };

  void add_records(const reading& sample, double runs) {
    streams_ = std::max(streams_, sample.streams);
    busy_.push_back(sample.busy_seconds / runs);
    unseen_.push_back(sample.event_seconds - sample.span_seconds);
    for (const kernel_total& total : sample.kernels) {
      auto kernel = std::find_if(kernels_.begin(), kernels_.end(), [&](const kernel_series& seen) {
        return seen.name == total.name;
      });
      if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {.name = total.name});
      kernel->calls += static_cast<double>(total.calls) / runs;
      kernel->seconds.push_back(total.seconds / runs);
    }
  }

  std::array<std::vector<double>, enum_names<timer_kind>.size()> times_{};
  std::size_t streams_ = 1;
  std::vector<double> enqueue_;
  std::vector<double> busy_;
  std::vector<double> unseen_;
  std::vector<kernel_series> kernels_;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
