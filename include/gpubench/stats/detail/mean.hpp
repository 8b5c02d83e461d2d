// Means and variances.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

namespace gpubench::detail {

inline double mean_of(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

/// Unbiased, and 0 for a single value.
inline double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return values.size() > 1 ? squares / static_cast<double>(values.size() - 1) : 0;
}

inline double geometric_mean_of(std::span<const double> values, std::span<const double> weights) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += weights[i] * std::log(values[i]);
  return std::exp(sum / static_cast<double>(values.size()) / mean_of(weights));
}

}  // namespace gpubench::detail
