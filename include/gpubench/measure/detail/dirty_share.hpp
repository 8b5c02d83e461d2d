// Finds how dirty a body keeps L2 when it streams through more data than L2 holds.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <gpubench/measure/detail/pacer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Weighs the dirty lines in L2 by how much they slow a clean eviction.
class write_back_scale {
 public:
  write_back_scale(pacer& rounds, std::size_t body, timer_kind clock)
      : rounds_(rounds), body_(body), clock_(clock) {}

  struct weights {
    double with_body = 0;
    double without = 0;

    [[nodiscard]] double gain() const { return with_body / without - 1; }
  };

  /// After an eviction of that dirty share, with the body behind it or not. The memory pauses for
  /// about 1 µs in every 100, and the uneven order keeps the samples from falling into step with
  /// it.
  weights weigh(double share, std::size_t body_runs = 4) {
    std::vector<std::size_t> order;
    for (const bool with_body : {true, true, false, true, false, false, true, false}) {
      if (!with_body) order.push_back(no_body);
      if (with_body && body_runs > 0) {
        order.push_back(body_);
        --body_runs;
      }
    }
    const auto at_share = [&](round_plan& plan) {
      for (turn& next : plan.turns) next.dirty_share = share;
    };
    const std::vector<reading> taken =
        rounds_.run_all(order, clock_, phase::weigh, at_share, body_);
    return {undisturbed(taken, body_), undisturbed(taken, no_body)};
  }

 private:
  /// The mean of the samples that no pause hit.
  static double undisturbed(std::span<const reading> taken, std::size_t whose) {
    std::vector<double> times;
    for (const reading& sample : taken) {
      if (sample.body == whose) times.push_back(sample.weigh_seconds);
    }
    if (times.empty()) return 0;
    std::erase_if(times, [least = std::ranges::min(times)](double t) { return t > 1.01 * least; });
    return summarize(times).mean;
  }

  pacer& rounds_;
  std::size_t body_;
  timer_kind clock_;
};

struct share_gain {
  double share;
  double gain;
};

/// Where the line through the points near [low, high] crosses zero, as near that range as makes
/// sense.
inline double zero_of_gain(std::vector<share_gain> points, double low, double high) {
  const double middle = (low + high) / 2;
  const double width = high - low;
  // The gain bends sharply near 0, so there the neighbours would mislead.
  const double reach = std::max(std::min(3 * width, middle / 2), width);
  std::erase_if(points, [&](share_gain point) { return std::abs(point.share - middle) > reach; });
  share_gain mean{};
  for (const auto& [share, gain] : points) {
    mean.share += share / static_cast<double>(points.size());
    mean.gain += gain / static_cast<double>(points.size());
  }
  double covariance = 0;
  double variance = 0;
  for (const auto& [share, gain] : points) {
    covariance += (share - mean.share) * (gain - mean.gain);
    variance += (share - mean.share) * (share - mean.share);
  }
  if (covariance >= 0) return middle;
  return std::clamp(mean.share - mean.gain * variance / covariance, std::max(low - width, 0.0),
                    std::min(high + width, 1.0));
}

/// The share of the eviction to write so that the body leaves as many dirty lines as it finds,
/// which is its steady state. A `slow` body runs once, and is taken to leave the same whatever it
/// found: if it does not, the cache hardly matters to it.
inline double steady_dirty_share(pacer& rounds, std::size_t body, timer_kind clock, bool slow) {
  write_back_scale scale(rounds, body, clock);
  auto clean = scale.weigh(0, slow ? 1 : 4);
  const double unseen =
      std::max(0.002, rounds.traits().resolution_seconds(clock) / 2 / clean.without);
  if (slow && clean.gain() > unseen && clean.gain() < 0.07) clean = scale.weigh(0);  // A pause?
  if (!(clean.gain() > unseen)) return 0;

  std::vector<share_gain> points{{0, clean.gain() - unseen}};
  double low = 0;
  double high = 1;
  for (int step = 0; step < 4; ++step) {
    const double share = (low + high) / 2;
    auto weighed = scale.weigh(share, slow ? 0 : 4);
    if (slow) weighed.with_body = clean.with_body;
    points.push_back({share, weighed.gain()});
    (weighed.gain() > 0 ? low : high) = share;
  }
  return std::round(1000 * zero_of_gain(points, low, high)) / 1000;
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
