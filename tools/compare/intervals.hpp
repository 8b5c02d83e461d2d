// How far a time may move between processes by chance. Spreads and widths are of log(time).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <numbers>
#include <span>

#include <gpubench/core/result.hpp>

namespace gpubench::detail::tools {

/// The bounds that a statistic exceeds, either way, with probability `risk`.
class critical_values {
 public:
  explicit critical_values(double risk)
      : risk_(risk),
        normal_(solve(40, [](double z) { return std::erfc(z / std::numbers::sqrt2); })) {}

  [[nodiscard]] double normal() const { return normal_; }

  /// Student's t with `2 * half_freedom` degrees of freedom. An even number has a closed form.
  double student(std::size_t half_freedom) {
    const auto [entry, added] = student_.try_emplace(half_freedom);
    if (!added) return entry->second;
    const double angle = solve(std::numbers::pi / 2, [&](double theta) {
      const double cosine_squared = std::cos(theta) * std::cos(theta);
      double sum = 0;
      double term = 1;
      for (std::size_t k = 1; k <= half_freedom; ++k) {
        sum += term;
        term *= cosine_squared * (1 - 0.5 / static_cast<double>(k));
      }
      return 1 - std::sin(theta) * sum;
    });
    return entry->second = std::sqrt(2 * static_cast<double>(half_freedom)) * std::tan(angle);
  }

 private:
  template <class Tail>
  [[nodiscard]] double solve(double high, Tail tail) const {
    double low = 0;
    for (int step = 0; step < 50; ++step) {
      const double middle = (low + high) / 2;
      (tail(middle) > risk_ ? low : high) = middle;
    }
    return high;
  }

  double risk_;
  double normal_;
  std::map<std::size_t, double> student_;
};

inline bool on_host_clock(const result& row) {
  return row.device == host_device_name || row.timer == timer_kind::host;
}

/// A GPU's clocks step by 32 ns. This is that step as a share of one sample.
inline double tick_share(const result& row, double seconds) {
  if (on_host_clock(row)) return 0;
  return 32e-9 / (seconds * static_cast<double>(std::max<std::size_t>(row.batch, 1)));
}

/// The spread assumed between processes. Where buffers and code land moves the worst of small
/// kernels by 2% and long ones by far less. The host also suffers from its neighbours.
inline double assumed_spread(const result& row, double seconds) {
  if (on_host_clock(row)) return 0.05;
  return std::clamp(0.016 * std::sqrt(30e-6 / seconds), 0.004, 0.02);
}

/// The standard error that the median's interval implies. Below six samples that is their range.
inline double standard_error(const summary& time) {
  if (time.count == 1 || !(time.low > 0)) return std::numeric_limits<double>::infinity();
  return std::log(time.high / time.low) / (time.count > 0 && time.count < 6 ? 2 : 3.92);
}

/// Half the interval of a change between two single processes, each of which has `spread`.
inline double half_width_of_one(const summary& before, const summary& after, double spread,
                                double tick, critical_values& bound) {
  // The ends of a median's interval are about 2 sqrt(n) samples apart, and those gaps are all
  // that its width is estimated from.
  const double count = static_cast<double>(std::min(before.count, after.count));
  const auto half_freedom = static_cast<std::size_t>(std::clamp(std::sqrt(count), 1.0, 100.0));
  const double within = std::hypot(standard_error(before), standard_error(after));
  const double between = std::numbers::sqrt2 * std::hypot(spread, tick / 2);
  return std::hypot(bound.student(half_freedom) * within, bound.normal() * between);
}

inline double mean_of(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

/// Half the interval of a change between equally many processes, from the spread among them.
inline double half_width_of_many(std::span<const double> before, std::span<const double> after,
                                 double tick, critical_values& bound) {
  double squares = 0;
  for (const auto logs : {before, after}) {
    const double mean = mean_of(logs);
    for (const double value : logs) squares += (value - mean) * (value - mean);
  }
  const auto count = static_cast<double>(before.size());
  // Processes that all read the same tick show no spread, yet rounding has hidden some.
  const double variance = std::max(squares / (2 * count - 2), tick * tick / 12);
  return bound.student(before.size() - 1) * std::sqrt(2 * variance / count);
}

/// Fewer rounds say too little of the spread to be worth a look.
inline constexpr std::size_t least_rounds = 3;

/// The part of the whole risk that is spent on the look after `round`. The parts add up to 1, so
/// stopping at the first look that pleases leaves the error rate intact.
inline double look_share(std::size_t round, std::size_t most_rounds) {
  double sum = 0;
  for (std::size_t k = least_rounds; k <= most_rounds; ++k) sum += 1 / static_cast<double>(k);
  return 1 / (static_cast<double>(round) * sum);
}

}  // namespace gpubench::detail::tools
