// The samples of one body, clock by clock.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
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
    if (clock == timer_kind::trace) add_records(sample, batch);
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

  [[nodiscard]] bool has_gaps() const { return !runs_.empty() && runs_[0].records.size() > 1; }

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
    for (const kernel_series& kernel : kernels_) m.kernels.push_back(kernel.described());
    if (runs_.empty()) return;
    m.peak_device_bytes = allocated_bytes_;
    const auto off_median = [median = median_of(times(timer_kind::trace))](const one_run& run) {
      return std::abs(run.seconds - median);
    };
    m.timeline = timeline_of(std::ranges::min_element(runs_, {}, off_median)->records);
  }

 private:
  struct kernel_series {
    kernel_total first{};
    double calls = 0;
    double bytes = 0;
    std::vector<double> seconds{};

    [[nodiscard]] kernel_time described() const {
      const auto samples = static_cast<double>(seconds.size());
      const operation_facts& facts = first.facts;
      kernel_time kernel{.name = std::string(first.name),
                         .calls = calls / samples,
                         .seconds = median_of(seconds),
                         .direction = std::string(facts.direction),
                         .host_memory = std::string(facts.host_memory)};
      if (bytes > 0) kernel.bytes = bytes / samples;
      if (!facts.is_kernel()) return kernel;
      kernel.grid.assign(facts.grid.begin(), facts.grid.end());
      kernel.block.assign(facts.block.begin(), facts.block.end());
      kernel.registers = facts.registers;
      kernel.shared_bytes = facts.shared_bytes;
      kernel.local_bytes = facts.local_bytes;
      return kernel;
    }
  };

  struct one_run {
    double seconds = 0;
    std::vector<activity> records{};
  };

  static std::vector<timeline_entry> timeline_of(const std::vector<activity>& records) {
    std::vector<timeline_entry> timeline;
    std::vector<std::uint32_t> streams;
    for (const activity& record : records) {
      auto stream = std::ranges::find(streams, record.stream);
      if (stream == streams.end()) stream = streams.insert(stream, record.stream);
      timeline.push_back({std::string(record.name),
                          static_cast<std::size_t>(stream - streams.begin()),
                          seconds_between(records[0].start_ns, record.start_ns),
                          seconds_between(record.start_ns, record.end_ns)});
    }
    return timeline;
  }

  void add_records(const reading& sample, std::size_t batch) {
    constexpr std::size_t candidate_runs = 9;
    constexpr std::size_t longest_timeline = 1000;
    const auto runs = static_cast<double>(batch);
    streams_ = std::max(streams_, sample.streams);
    allocated_bytes_ = std::max(allocated_bytes_, sample.allocated_bytes);
    busy_.push_back(sample.busy_seconds / runs);
    unseen_.push_back(sample.event_seconds - sample.span_seconds);
    if (runs_.size() < candidate_runs) {
      const auto first = std::span(sample.records)
                             .first(std::min(sample.records.size() / batch, longest_timeline));
      runs_.push_back({sample.span_seconds / runs, {first.begin(), first.end()}});
    }
    for (const kernel_total& total : sample.kernels) {
      auto kernel = std::ranges::find_if(kernels_, [&](const kernel_series& seen) {
        return seen.first.holds(total.name, total.facts);
      });
      if (kernel == kernels_.end()) kernel = kernels_.insert(kernel, {.first = total});
      kernel->calls += static_cast<double>(total.calls) / runs;
      kernel->bytes += total.bytes / runs;
      kernel->seconds.push_back(total.seconds / runs);
    }
  }

  std::array<std::vector<double>, enum_names<timer_kind>.size()> times_{};
  std::size_t streams_ = 1;
  std::size_t allocated_bytes_ = 0;
  std::vector<one_run> runs_;  ///< The first few, of which the most typical becomes the timeline.
  std::vector<double> enqueue_;
  std::vector<double> busy_;
  std::vector<double> unseen_;
  std::vector<kernel_series> kernels_;
};

/// For a row whose samples were not traced, and whose peak would else be taken for the memory's.
inline void describe_transfers(measurement& m, const reading& traced) {
  const auto in_device = [](const kernel_total& total) { return total.facts.host_memory.empty(); };
  if (std::ranges::all_of(traced.kernels, in_device)) return;
  series one;
  one.add(timer_kind::trace, traced, m.batch);
  measurement seen;
  one.describe(seen, timer_kind::trace);
  m.kernels = seen.kernels;
  m.busy_seconds = seen.busy_seconds;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
