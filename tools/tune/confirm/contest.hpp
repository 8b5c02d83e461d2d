// Decides on fresh samples which of a few variants is really better.
#pragma once

#include <functional>
#include <set>
#include <utility>

#include <gpubench/core/error.hpp>
#include <gpubench/stats/detail/intervals.hpp>

#include "tune/measure/score.hpp"

namespace gpubench::detail::tools::tuning {

/// The places of the best few that seemed faster than the baseline, best first. A variant that
/// failed in any of the trials is not among them.
inline std::vector<std::size_t> pick_finalists(std::span<const trial> trials, std::size_t most) {
  std::set<std::string> barred;
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i].ok()) {
      barred.insert(trials[i].variant);
    } else if (trials[i].speedup > 1.0) {
      ranked.push_back(i);
    }
  }
  std::ranges::stable_sort(ranked, std::greater{}, [&](auto i) { return *trials[i].speedup; });
  std::vector<std::size_t> picked;
  for (const std::size_t i : ranked) {
    if (picked.size() < most && barred.insert(trials[i].variant).second) picked.push_back(i);
  }
  return picked;
}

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

struct contest_result {
  std::size_t winner = 0;
  std::size_t rounds = 0;
  std::vector<standing> standings{};
};

inline constexpr std::size_t usual_rounds = 5;

/// Runs the contenders in turn, round after round. A finalist wins by beating both the baseline and
/// the incumbent by more than the threshold; the incumbent stays until it is so beaten. The chance
/// of declaring any gain that is not there is at most 4%. Throws if the baseline fails.
class confirmation {
 public:
  explicit confirmation(const contest& rules)
      : rules_(rules),
        margin_(std::log1p(rules.threshold)),
        // Each contender and each look has its share of the risk, which lies on one side.
        bound_(2 * whole_risk /
               static_cast<double>(looks * std::max<std::size_t>(rules.contenders - 1, 1))),
        runs_(rules.contenders),
        found_{.standings = std::vector<standing>(rules.contenders)} {
    for (std::size_t i = 0; i < rules.contenders; ++i) running_.push_back(i);
  }

  contest_result run() {
    play_round();
    for (std::size_t look = 0; look < looks && running_.size() > 1; ++look) {
      play_round();
      play_round();
      if (decide() || (found_.rounds >= usual_rounds && rules_.out_of_time())) break;
    }
    if (!found_.standings[found_.winner].failure.ok()) found_.winner = 0;
    return std::move(found_);
  }

 private:
  static constexpr std::size_t looks = 5;  // After rounds 3, 5, 7, 9 and 11.

  /// The order turns and reverses, so that neither drift nor a neighbour favours anyone.
  void play_round() {
    std::vector<std::size_t> order = running_;
    const std::size_t round = found_.rounds++;
    std::ranges::rotate(order, order.begin() + static_cast<long>(round / 2 % order.size()));
    if (round % 2 == 1) std::ranges::reverse(order);
    for (const std::size_t contender : order) {
      timing run = rules_.measure(contender, round);
      found_.standings[contender].samples += run.samples;
      if (run.ok()) {
        runs_[contender].push_back(std::move(run.seconds));
        continue;
      }
      if (contender == 0) throw error("the baseline failed: " + run.reason);
      found_.standings[contender].failure = std::move(run);
      std::erase(running_, contender);
    }
  }

  /// Of the log speed-up.
  interval gain_of(std::size_t contender, std::size_t over) {
    std::vector<double> logs(found_.rounds);
    for (std::size_t i = 0; i < logs.size(); ++i) {
      logs[i] = std::log(score_of(runs_[over][i], runs_[contender][i], rules_.weights).speedup);
    }
    return paired_change(logs, bound_);
  }

  void update_standing(std::size_t contender) {
    standing& entry = found_.standings[contender];
    entry.row_speedups.clear();
    for (std::size_t row = 0; row < rules_.weights.size(); ++row) {
      std::vector<double> logs(found_.rounds);
      for (std::size_t i = 0; i < logs.size(); ++i) {
        logs[i] = std::log(speedup_of(runs_[0][i][row], runs_[contender][i][row]));
      }
      entry.row_speedups.push_back(std::exp(mean_of(logs)));
    }
    const interval overall = gain_of(contender, 0);
    entry.scored = {std::exp(overall.mean), std::ranges::min(entry.row_speedups)};
    entry.low = std::exp(overall.low());
    entry.high = std::exp(overall.high());
  }

  /// Whether more rounds are unlikely to change the winner.
  bool decide() {
    for (const std::size_t contender : running_) update_standing(contender);
    bool incumbent = rules_.has_incumbent && std::ranges::count(running_, 1U) > 0;
    if (incumbent && gain_of(0, 1).low() > margin_) {
      std::erase(running_, 1);
      incumbent = false;
    }
    const auto speedup = [&](std::size_t i) { return found_.standings[i].scored.speedup; };
    std::size_t best = 0;
    std::vector<std::size_t> hopeful;
    for (const std::size_t contender : std::vector(running_)) {
      if (contender < (rules_.has_incumbent ? 2U : 1U)) continue;
      const interval over_baseline = gain_of(contender, 0);
      const interval over_holder = gain_of(contender, incumbent ? 1 : 0);
      if (std::min(over_baseline.high(), over_holder.high()) <= margin_) {
        std::erase(running_, contender);
        continue;
      }
      hopeful.push_back(contender);
      const bool proven = std::min(over_baseline.low(), over_holder.low()) > margin_;
      if (proven && (best == 0 || speedup(contender) > speedup(best))) best = contender;
    }
    found_.winner = best != 0 ? best : incumbent ? 1 : 0;
    if (best == 0) {
      const bool doubted = incumbent && gain_of(0, 1).mean > margin_;
      return hopeful.empty() && !doubted;
    }
    return std::ranges::all_of(hopeful, [&](std::size_t rival) {
      if (found_.rounds >= usual_rounds) return speedup(rival) < speedup(best) * std::exp(margin_);
      return gain_of(rival, best).high() <= margin_;
    });
  }

  const contest& rules_;
  double margin_;
  critical_values bound_;
  std::vector<std::vector<std::vector<double>>> runs_;  ///< By contender, round and row.
  std::vector<std::size_t> running_;
  contest_result found_;
};

}  // namespace gpubench::detail::tools::tuning
