// From a variant's times to its score.
#pragma once

#include <cmath>
#include <span>

#include <gpubench/report/detail/text.hpp>
#include <gpubench/stats/paired.hpp>

#include "tune/store/records.hpp"

namespace gpubench::detail::tools::tuning {

/// One variant's run over all rows of a case, in one process.
struct timing {
  trial_status status = trial_status::ok;
  std::string reason{};
  std::vector<double> seconds{};  ///< Each row's median.
  std::vector<double> low{};      ///< The lower end of its interval.
  std::size_t samples = 0;

  [[nodiscard]] bool ok() const { return status == trial_status::ok; }
};

/// CCCL's weight for value `index` of an {io} axis: 0.60, 0.91, 0.98 and 1.00 for four.
inline double importance(std::size_t index, std::size_t count) {
  return 1 - 0.4 * std::pow(0.0025, static_cast<double>(index) / static_cast<double>(count));
}

struct score {
  double speedup = 1;  ///< The weighted geometric mean.
  double worst = 1;
};

inline score score_of(std::span<const double> baseline, std::span<const double> seconds,
                      std::span<const double> weights) {
  const std::vector<double> speedups = paired_speedups(baseline, seconds);
  return {geometric_mean_of(speedups, weights), std::ranges::min(speedups)};
}

inline trial trial_of(const space& variants, const point& values, const timing& timed,
                      score scored) {
  return {.variant = variants.name(values),
          .parameters = variants.by_macro(values),
          .status = timed.status,
          .reason = cut(timed.reason, 300),
          .speedup = timed.ok() ? std::optional(scored.speedup) : std::nullopt,
          .worst_speedup = timed.ok() ? std::optional(scored.worst) : std::nullopt,
          .samples = timed.samples};
}

}  // namespace gpubench::detail::tools::tuning
