// Quantiles of the normal distribution and of Student's t.
#pragma once

#include <cmath>
#include <concepts>
#include <map>
#include <numbers>

namespace gpubench::detail {

/// The regularised incomplete beta function, by its series (DLMF 8.17.8) from the nearer end.
inline double incomplete_beta(double a, double b, double x) {
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(b, a, 1 - x);
  double sum = 1;
  double term = 1;
  for (int n = 0; term > 1e-17 * sum; ++n) sum += term *= x * (a + b + n) / (a + 1 + n);
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return sum / a * std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta);
}

/// The bounds that a statistic exceeds, either way, with probability `risk`.
class critical_values {
 public:
  explicit critical_values(double risk)
      : risk_(risk), normal_(solve([](double z) { return std::erfc(z / std::numbers::sqrt2); })) {}

  [[nodiscard]] double normal() const { return normal_; }

  /// For any degrees of freedom above 0, whole or not.
  double student(double freedom) {
    const auto tail = [&](double t) {
      return incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t));
    };
    const auto [entry, added] = student_.try_emplace(freedom);
    return added ? entry->second = solve(tail) : entry->second;
  }

 private:
  /// Bisects the logarithm, since the bounds span many orders of magnitude.
  [[nodiscard]] double solve(const std::invocable<double> auto& tail) const {
    double low = -20;
    double high = 100;
    for (int step = 0; step < 50; ++step) {
      const double middle = (low + high) / 2;
      (tail(std::exp(middle)) > risk_ ? low : high) = middle;
    }
    return std::exp(high);
  }

  double risk_;
  double normal_;
  std::map<double, double> student_;
};

}  // namespace gpubench::detail
