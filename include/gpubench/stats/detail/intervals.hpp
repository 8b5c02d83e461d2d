// Intervals of a change between processes. Values, spreads and widths are of log(time).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>

#include <gpubench/core/measurement.hpp>
#include <gpubench/stats/detail/critical_values.hpp>
#include <gpubench/stats/detail/mean.hpp>

namespace gpubench::detail {

/// The promise is 5%, and the rest is kept for spreads that are not quite normal.
inline constexpr double whole_risk = 0.04;

/// Fewer rounds say too little of the spread to be worth a look.
inline constexpr std::size_t least_rounds = 3;

/// The part of the whole risk that is spent on the look after `round`. The parts add up to 1, so
/// stopping at the first look that pleases leaves the error rate intact.
inline double look_share(std::size_t round, std::size_t most_rounds) {
  double sum = 0;
  for (std::size_t k = least_rounds; k <= most_rounds; ++k) sum += 1 / static_cast<double>(k);
  return 1 / (static_cast<double>(round) * sum);
}

struct interval {
  double mean = 0;
  double half_width = 0;

  [[nodiscard]] double low() const { return mean - half_width; }
  [[nodiscard]] double high() const { return mean + half_width; }
};

/// From a change that was seen once in each round.
inline interval paired_change(std::span<const double> changes, critical_values& bound) {
  const auto count = static_cast<double>(changes.size());
  return {mean_of(changes), bound.student(count - 1) * std::sqrt(variance_of(changes) / count)};
}

/// Between equally many processes, from the spread among them.
inline interval unpaired_change(std::span<const double> before, std::span<const double> after,
                                double tick, critical_values& bound) {
  const auto count = static_cast<double>(before.size());
  // Processes that all read the same tick show no spread, yet rounding has hidden some.
  const double variance = std::max(variance_of(before) + variance_of(after), tick * tick / 6);
  return {mean_of(after) - mean_of(before),
          bound.student(2 * count - 2) * std::sqrt(variance / count)};
}

/// The standard error that the median's interval implies. Below six samples that is their range.
inline double standard_error(const summary& time) {
  if (time.count == 1 || !(time.low > 0)) return std::numeric_limits<double>::infinity();
  return std::log(time.high / time.low) / (time.count > 0 && time.count < 6 ? 2 : 3.92);
}

/// Between two single processes, each of which is assumed to have `spread`.
inline interval single_change(const summary& before, const summary& after, double spread,
                              double tick, critical_values& bound) {
  // The ends of a median's interval are about 2 sqrt(n) samples apart, and those gaps are all
  // that its width is estimated from.
  const double count = static_cast<double>(std::min(before.count, after.count));
  const double freedom = 2 * std::floor(std::clamp(std::sqrt(count), 1.0, 100.0));
  const double within = std::hypot(standard_error(before), standard_error(after));
  const double between = std::numbers::sqrt2 * std::hypot(spread, tick / 2);
  return {std::log(after.median) - std::log(before.median),
          std::hypot(bound.student(freedom) * within, bound.normal() * between)};
}

}  // namespace gpubench::detail
