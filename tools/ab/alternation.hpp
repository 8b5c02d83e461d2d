// Takes runs of two builds in turn, until every row is decided.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>

#include "compare/changes.hpp"

namespace gpubench::detail::tools {

enum class side { base, next };

/// The changes point into `runs`.
inline change_list alternate(const std::function<report(side)>& measure, const change_rules& rules,
                             std::size_t most_rounds, std::deque<report>& runs) {
  std::vector<run_pair> rounds;
  for (std::size_t round = 1;; ++round) {
    // A B, B A, A B, ...: neither a steady drift nor going first favours a side.
    const side first = round % 2 == 1 ? side::base : side::next;
    run_pair& pair = rounds.emplace_back();
    for (const side which : {first, first == side::base ? side::next : side::base}) {
      (which == side::base ? pair.base : pair.next) = &runs.emplace_back(measure(which));
      for (result& row : runs.back().results) row.samples = std::vector<double>();
    }
    if (round < least_rounds) continue;
    change_list found = compare_rounds(rounds, rules, look_share(round, most_rounds));
    if (round >= most_rounds || found.count(outcome::undecided) == 0) return found;
  }
}

}  // namespace gpubench::detail::tools
