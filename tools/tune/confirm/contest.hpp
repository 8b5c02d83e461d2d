// Scores variants, and decides on fresh samples which of them is really better.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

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
double importance(std::size_t index, std::size_t count);

struct score {
  double speedup = 1;  ///< The weighted geometric mean.
  double worst = 1;
};

score score_of(std::span<const double> baseline, std::span<const double> seconds,
               std::span<const double> weights);

/// The places of the best few that seemed faster than the baseline, best first. A variant that
/// failed in any of the trials is not among them.
std::vector<std::size_t> pick_finalists(std::span<const trial> trials, std::size_t most);

/// Contender 0 is the baseline, 1 the earlier winner if there is one, and the rest are finalists.
struct contest {
  std::size_t contenders = 1;
  bool has_incumbent = false;
  std::vector<double> weights{};
  double threshold = 0.01;  ///< The least gain that counts.
  std::function<timing(std::size_t contender, std::size_t round)> measure{};
  std::function<bool()> out_of_time = [] { return false; };
};

/// A contender against the baseline.
struct standing {
  timing failure{};  ///< Ok, if there was none.
  score scored{};
  double low = 1;  ///< An interval that holds although the contender was picked for its result.
  double high = 1;
  std::vector<double> row_speedups{};
  std::size_t samples = 0;
};

struct verdict {
  std::size_t winner = 0;
  std::size_t rounds = 0;
  std::vector<standing> standings{};
};

inline constexpr std::size_t usual_rounds = 5;

/// Runs the contenders in turn, round after round. A finalist wins by beating both the baseline and
/// the incumbent by more than the threshold; the incumbent stays until it is so beaten. The chance
/// of declaring any gain that is not there is at most 4%. Throws if the baseline fails.
verdict confirm(const contest& rules);

}  // namespace gpubench::detail::tools::tuning
