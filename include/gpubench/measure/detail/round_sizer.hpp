// Sizes rounds: whose turn it is, how many samples fit, and how long the gate may wait.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <gpubench/measure/detail/reading.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Which of `count` bodies takes the `position`-th sample. Each block of `count` samples is a row
/// of a Williams square, so every body takes every place and follows every other equally often.
constexpr std::size_t balanced_turn(std::size_t position, std::size_t count) {
  const std::size_t block = position / count;
  std::size_t place = position % count;
  if (count % 2 == 1 && (block / count) % 2 == 1) place = count - 1 - place;
  const std::size_t first_row = place % 2 == 1 ? (place + 1) / 2 : count - place / 2;
  return (first_row + block) % count;
}

inline std::vector<std::size_t> balanced_turns(std::size_t position, std::size_t size,
                                               std::size_t bodies) {
  std::vector<std::size_t> next(size);
  for (std::size_t& body : next) body = balanced_turn(position++, bodies);
  return next;
}

/// Learns what a sample costs, and sizes rounds from that.
class round_sizer {
 public:
  explicit round_sizer(const device_traits& traits) : queue_entries_(traits.queue_entries) {}

  void learn(const std::vector<reading>& samples, double round_seconds) {
    if (samples.empty()) return;
    sample_seconds_ = round_seconds / static_cast<double>(samples.size());
    enqueue_seconds_ = 0;
    for (const reading& sample : samples) {
      operations_ = std::max(operations_, sample.operations);
      enqueue_seconds_ = std::max(enqueue_seconds_, sample.enqueue_seconds);
    }
  }

  /// A body takes that long on the host, and the gate is to hide it.
  void allow_for_host(double seconds) { host_seconds_ = std::max(host_seconds_, seconds); }

  /// After a round of `size` made the gate time out.
  void halve(std::size_t size) { most_ = std::max<std::size_t>(size / 2, 1); }

  /// At least 1, and otherwise no more than is wanted or than the queue or the time left holds.
  [[nodiscard]] std::size_t size(std::size_t wanted, double seconds_left) const {
    constexpr double longest_round_seconds = 0.05;
    const double affordable =
        std::min(seconds_left, longest_round_seconds) / std::max(sample_seconds_, 1e-9);
    const auto in_time = static_cast<std::size_t>(std::clamp(affordable, 1.0, 1e6));
    return std::max<std::size_t>(
        std::min({wanted, most_, in_time, queue_entries_ / (operations_ + 3)}), 1);
  }

  /// Long enough to enqueue the round, and short enough that a body which waits for the GPU, and
  /// so for the gate, loses little.
  [[nodiscard]] double gate_timeout_seconds(std::size_t size) const {
    constexpr double base_seconds = 5e-3;
    const double each_seconds = 30e-6 + 3 * std::min(enqueue_seconds_, base_seconds);
    return std::min(base_seconds + static_cast<double>(size - 1) * each_seconds,
                    10 * base_seconds) +
           2 * host_seconds_ * static_cast<double>(size);
  }

  /// Wall time, with the reset and the eviction.
  [[nodiscard]] double sample_seconds() const { return sample_seconds_; }

 private:
  std::size_t queue_entries_;
  std::size_t most_ = 128;
  std::size_t operations_ = 1;
  double sample_seconds_ = 0;
  double enqueue_seconds_ = 0;
  double host_seconds_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
