// How much a time changed between processes, and how well that is known. All is of log(time).
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>
#include <vector>

#include <gpubench/core/measurement.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct estimate {
  double from = 0;
  double change = 0;
  double error = 0;    ///< The standard error that was measured.
  double freedom = 1;  ///< Its degrees of freedom.
  /// What `error` is taken not to exceed, however few values it comes from.
  double most_error = unbounded;
  double assumed_error = 0;  ///< A further one, which nothing measured.
  double tick = 0;           ///< The clock's step, which no number of processes sees below.
};

/// The standard deviation that samples or processes are taken to stay below, where too few show
/// their own.
inline constexpr double most_sample_spread = 0.25;

/// What the standard error of `count` values, which was measured as `error`, is taken not to
/// exceed.
inline double generous_error(double error, std::size_t count) {
  if (count >= min_interval_samples) return error;
  return std::max(error, most_sample_spread / std::sqrt(static_cast<double>(count)));
}

/// The mean without that share of the values at each end, with Yuen's standard error.
inline estimate trimmed_mean(std::span<const double> values, double share) {
  std::vector<double> sorted = sorted_copy(values);
  const auto count = static_cast<double>(sorted.size());
  const auto cut = static_cast<std::size_t>(share * count);
  const std::span<const double> kept = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  const auto left = static_cast<double>(kept.size());
  for (double& value : sorted) value = std::clamp(value, kept.front(), kept.back());
  return {.change = mean_of(kept),
          .error = std::sqrt(variance_of(sorted) * (count - 1) / (left * (left - 1))),
          .freedom = left - 1};
}

/// Trimming defeats stray processes, but loses power where there are none, so it must earn its
/// place. Dropping strays one by one would take one of two clusters for the whole.
inline estimate best_trimmed(const std::invocable<double> auto& with_share) {
  estimate best = with_share(0.0);
  for (const double share : {0.1, 0.2}) {
    if (const estimate next = with_share(share); 1.25 * next.error < best.error) best = next;
  }
  return best;
}

/// From a change that was seen once in each of two rounds or more.
inline estimate paired_change(std::span<const double> changes) {
  return best_trimmed([&](double share) { return trimmed_mean(changes, share); });
}

/// From two processes or more on each side.
inline estimate unpaired_change(std::span<const double> before, std::span<const double> after) {
  return best_trimmed([&](double share) {
    const estimate was = trimmed_mean(before, share);
    const estimate is = trimmed_mean(after, share);
    const double error = std::hypot(was.error, is.error);
    // Welch's degrees of freedom: where one side has most of the error, they are that side's.
    const double part = error > 0 ? std::pow(was.error / error, 2) : 0.5;
    const double freedom = 1 / (part * part / was.freedom + std::pow(1 - part, 2) / is.freedom);
    const bool few = std::min(before.size(), after.size()) < min_interval_samples;
    const double most_error = std::hypot(generous_error(was.error, before.size()),
                                         generous_error(is.error, after.size()));
    return estimate{.from = was.change,
                    .change = is.change - was.change,
                    .error = error,
                    .freedom = std::floor(freedom + 1e-9),
                    .most_error = few ? most_error : unbounded};
  });
}

inline bool has_few_samples(const summary& time) {
  return time.count > 0 && time.count < min_interval_samples;
}

/// The standard error that the median's interval implies. Of few samples that is their range.
inline double standard_error(const summary& time) {
  if (!(time.low > 0)) return unbounded;
  if (time.count == 1) return most_sample_spread;
  return std::log(time.high / time.low) / (has_few_samples(time) ? 2 : 3.92);
}

inline double generous_error(const summary& time) {
  return has_few_samples(time) ? generous_error(standard_error(time), time.count)
                               : standard_error(time);
}

/// From three processes or more to a single one, which is taken to stray as they do.
inline estimate change_to_single(std::span<const double> before, const summary& after) {
  estimate found = paired_change(before);
  found.from = found.change;
  found.change = std::log(after.median) - found.from;
  const double to_one = std::sqrt(static_cast<double>(before.size()) + 1);
  if (before.size() < min_interval_samples || has_few_samples(after)) {
    found.most_error =
        std::hypot(generous_error(found.error, before.size()) * to_one, generous_error(after));
  }
  found.error = std::hypot(found.error * to_one, standard_error(after));
  return found;
}

/// Between two single processes, each of which is assumed to have `spread`.
inline estimate single_change(const summary& before, const summary& after, double spread) {
  // The ends of a median's interval are about 2 sqrt(n) samples apart, and those gaps are all
  // that its width is estimated from.
  const double count = static_cast<double>(std::min(before.count, after.count));
  const bool few = has_few_samples(before) || has_few_samples(after);
  return {.from = std::log(before.median),
          .change = std::log(after.median) - std::log(before.median),
          .error = std::hypot(standard_error(before), standard_error(after)),
          .freedom = 2 * std::floor(std::clamp(std::sqrt(count), 1.0, 100.0)),
          .most_error = few ? std::hypot(generous_error(before), generous_error(after)) : unbounded,
          .assumed_error = std::numbers::sqrt2 * spread};
}

}  // namespace gpubench::detail
