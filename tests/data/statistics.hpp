// Checks of distributions. The seeds are fixed, so none can fail by chance.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

/// How many standard deviations chi-square lies above its mean, if counts follow `weights`.
inline double misfit(const std::vector<double>& counts, const std::vector<double>& weights) {
  const double scale = std::accumulate(counts.begin(), counts.end(), 0.0) /
                       std::accumulate(weights.begin(), weights.end(), 0.0);
  double chi_square = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    chi_square += std::pow(counts[i] - weights[i] * scale, 2) / (weights[i] * scale);
  }
  const auto freedom = static_cast<double>(counts.size() - 1);
  return (chi_square - freedom) / std::sqrt(2 * freedom);
}

/// The same for equally likely bins, where `bin_of(i)` is the bin of sample `i`.
template <class BinOf>
double misfit(std::size_t samples, std::size_t bins, const BinOf& bin_of) {
  std::vector<double> counts(bins);
  for (std::size_t i = 0; i < samples; ++i) ++counts.at(static_cast<std::size_t>(bin_of(i)));
  return misfit(counts, std::vector<double>(bins, 1));
}
