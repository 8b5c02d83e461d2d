// A case's answer in words, for the terminal and the report.
#pragma once

#include <map>
#include <set>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/report/detail/text.hpp>

#include "tune/store/records.hpp"

namespace gpubench::detail::tools::tuning {

inline std::string title_of(const case_key& key) {
  return case_label(key.benchmark, key.axes) + " (" + key.architecture + ")";
}

inline std::string times(double speedup) { return fmt::format("{:.3f}×", speedup); }

/// "40 tried, 3 failed (2 compile_failed, 1 wrong_output)"
inline std::string tally_of(const std::vector<trial>& trials) {
  std::map<trial_status, std::size_t> counts;
  for (const trial& tried : trials) ++counts[tried.status];
  const std::size_t failed = trials.size() - counts[trial_status::ok];
  counts.erase(trial_status::ok);
  const strings causes = mapped(counts, [](const auto& entry) {
    return fmt::format("{} {}", entry.second, name_of(entry.first));
  });
  return fmt::format("{} tried, {} failed", trials.size(), failed) +
         (causes.empty() ? "" : " (" + join(causes, ", ") + ")");
}

inline std::string conclusion_of(const winner& entry) {
  if (entry.outcome == outcome_kind::untried) return "No variant was measured; the default stays.";
  if (entry.outcome == outcome_kind::default_stays) {
    return "No variant is better beyond noise; the default stays.";
  }
  return fmt::format(
      "{} {}: {} [{}, {}] over {} fresh rounds, worst case {}.{}",
      entry.outcome == outcome_kind::improved ? "The winner is"
                                              : "Nothing beat the earlier winner, which stays,",
      entry.variant, times(entry.speedup), times(entry.low), times(entry.high), entry.rounds,
      times(entry.worst_speedup), entry.verified ? "" : " Its output was NOT VERIFIED.");
}

inline std::string console_summary(const winner& entry, std::size_t columns) {
  std::string out = wrap(printable(title_of(entry.key)) + ": " + tally_of(entry.trials), columns);
  const auto add = [&](const std::string& line) { out += wrap(printable(line), columns, "  "); };
  for (const trial& finalist : entry.finalists) {
    add("finalist " + finalist.variant + ": " +
        (finalist.speedup ? times(*finalist.speedup) + ", worst " + times(*finalist.worst_speedup)
                          : finalist.reason));
  }
  std::set<trial_status> shown{trial_status::ok};
  for (const trial& tried : entry.trials) {
    if (!shown.insert(tried.status).second) continue;
    add(fmt::format("first {}: {}: {}", name_of(tried.status), tried.variant, tried.reason));
  }
  add(conclusion_of(entry));
  return out;
}

}  // namespace gpubench::detail::tools::tuning
