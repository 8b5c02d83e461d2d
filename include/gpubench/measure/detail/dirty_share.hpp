// Finds how dirty a body keeps L2 when it streams through more data than L2 holds.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <vector>

#include <gpubench/measure/detail/pacer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

/// Weighs the dirty lines in L2 by how much they slow a clean eviction.
class write_back_scale {
 public:
  /// A `slow` body is taken to leave the same whatever it found: if it does not, the cache hardly
  /// matters to it.
  write_back_scale(pacer& rounds, std::size_t body, timer_kind clock, bool slow)
      : rounds_(rounds), body_(body), clock_(clock), slow_(slow) {}

  /// Takes more samples after an eviction of that dirty share, with the body behind it and without.
  /// The memory pauses for about 1 µs in every 100, and the uneven order keeps them out of step.
  void weigh(double share, std::size_t body_runs = 4) {
    if (slow_ && share > 0) body_runs = 0;
    std::vector<std::size_t> order;
    for (const bool with_body : {true, true, false, true, false, false, true, false}) {
      if (with_body && body_runs == 0) continue;
      order.push_back(with_body ? body_ : no_body);
      body_runs -= with_body ? 1 : 0;
    }
    const auto at_share = [&](round_plan& plan) {
      for (turn& next : plan.turns) next.dirty_share = share;
    };
    for (const reading& sample : rounds_.run_all(order, clock_, phase::weigh, at_share, body_)) {
      (sample.body == no_body ? without_ : with_body_)[share].push_back(sample.weigh_seconds);
    }
  }

  /// Starts again, from a share of 0. Returns the time of the clean eviction alone.
  double tare() {
    with_body_.clear();
    without_.clear();
    weigh(0, slow_ ? 1 : 4);
    return undisturbed(without_[0]);
  }

  /// How much heavier the body leaves L2 than it finds it, as a share of the eviction's time.
  double gain(double share) {
    if (!without_.contains(share)) weigh(share);
    return undisturbed(with_body_[slow_ ? 0 : share]) / undisturbed(without_[share]) - 1;
  }

  /// The shares at which a pause may have hit every sample. Weight rises with the share, ever less
  /// steeply, and a pause only adds: so those that stand above what their neighbours allow.
  [[nodiscard]] std::set<double> paused_shares() const {
    std::set<double> paused;
    for (const auto* curve : {&with_body_, &without_}) {
      std::vector<double> shares;
      std::vector<double> weights;
      for (const auto& [share, times] : *curve) {
        shares.push_back(share);
        weights.push_back(undisturbed(times));
      }
      for (std::size_t i = 0; i < shares.size(); ++i) {
        double most = std::ranges::min(std::span(weights).subspan(i));
        if (i >= 2) {
          const double slope = (weights[i - 1] - weights[i - 2]) / (shares[i - 1] - shares[i - 2]);
          most =
              std::min(most, weights[i - 1] + std::max(slope, 0.0) * (shares[i] - shares[i - 1]));
        }
        if (weights[i] > under_a_pause * most) paused.insert(shares[i]);
      }
    }
    return paused;
  }

  [[nodiscard]] bool slow() const { return slow_; }

  /// A gain under this may be none.
  [[nodiscard]] double sensitivity() {
    return std::max(0.002,
                    rounds_.traits().resolution_seconds(clock_) / 2 / undisturbed(without_[0]));
  }

 private:
  static constexpr double under_a_pause = 1.01;

  /// The mean of the samples that no pause hit.
  static double undisturbed(std::vector<double> times) {
    std::erase_if(
        times, [least = std::ranges::min(times)](double t) { return t > under_a_pause * least; });
    return summarize(times).mean;
  }

  pacer& rounds_;
  std::size_t body_;
  timer_kind clock_;
  bool slow_;
  std::map<double, std::vector<double>> with_body_;  ///< By share.
  std::map<double, std::vector<double>> without_;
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
/// which is its steady state. The scale has been tared. The two shares that it lies between are
/// weighed up to `repeats` more times.
inline double steady_dirty_share(write_back_scale& scale, int repeats) {
  constexpr double a_pause = 0.03;  // Less than what one adds to the gain.
  const bool slow = scale.slow();
  const double unseen = scale.sensitivity();
  // No body leaves a clean cache lighter, so a pause hit every sample without it.
  if (scale.gain(0) < -unseen) scale.weigh(0, slow ? 0 : 4);
  if (scale.gain(0) > unseen && scale.gain(0) < (slow ? 2.5 * a_pause : 3 * unseen))
    scale.weigh(0, slow ? 2 : 4);
  if (!(scale.gain(0) > unseen)) return 0;

  // Less most of the noise, so that where the gain lies flat at 0, the share is where it got there.
  const auto gain = [&](double share) { return scale.gain(share) - 0.75 * unseen; };
  for (int doubts = 0, most = 3 + repeats;; ++doubts) {
    std::vector<share_gain> points{{0, gain(0)}};
    double low = 0;
    double high = 1;
    for (int halvings = 0; halvings < 4; ++halvings) {
      const double share = (low + high) / 2;
      points.push_back({share, gain(share)});
      (gain(share) > 0 ? low : high) = share;
    }
    std::set<double> doubted = scale.paused_shares();
    // A step that is hardly more than the noise places the zero badly.
    const double step = gain(low) - (high < 1 ? gain(high) : 0);
    if (doubted.empty() && step <= 5 * unseen && repeats-- > 0) {
      doubted = {low, high < 1 ? high : low};
    }
    if (doubted.empty() || slow || doubts == most) {
      return std::round(1000 * zero_of_gain(points, low, high)) / 1000;
    }
    for (const double share : doubted) scale.weigh(share);
    if (!(scale.gain(0) > unseen)) return 0;
  }
}

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
