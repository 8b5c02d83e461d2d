#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "compare/changes.hpp"
#include "compare/judge.hpp"
#include "compare/matching.hpp"

namespace gpubench::detail::tools {
namespace {

/// One row through the rounds.
struct history {
  std::vector<timed_pair> timed{};
  std::optional<row_change> gap{};  ///< The most pressing round in which a side had no time.
};

outcome outcome_of_gap(const row_pair& pair) {
  const auto failed = [](const result* row) {
    return row != nullptr && row->status == result_status::failed;
  };
  if (failed(pair.after) && !failed(pair.before)) return outcome::failed;
  if (pair.after == nullptr) return outcome::missing;
  if (is_timed(pair.before)) return outcome::skipped;
  return is_timed(pair.after) || pair.before == nullptr ? outcome::added : outcome::untimed;
}

std::vector<history> histories_of(std::span<const run_pair> rounds) {
  std::vector<history> rows;
  std::map<std::pair<std::string, std::size_t>, std::size_t> places;  // By id and repeat.
  for (const auto& [base, next] : rounds) {
    std::unordered_map<std::string, std::size_t> repeats;
    for (const row_pair& pair : match_rows(*base, *next)) {
      const std::string id = gpu_id(pair.before != nullptr ? *pair.before : *pair.after);
      const auto [place, added] = places.try_emplace({id, repeats[id]++}, rows.size());
      history& row = added ? rows.emplace_back() : rows[place->second];
      if (is_timed(pair.before) && is_timed(pair.after)) {
        row.timed.push_back({{*pair.before, *base}, {*pair.after, *next}});
      } else if (const outcome kind = outcome_of_gap(pair); !row.gap || kind < row.gap->kind) {
        row.gap = {pair.before, pair.after, kind};
      }
    }
  }
  return rows;
}

std::vector<std::string> context_notes(const report& base, const report& next) {
  const bool was_nvbench = std::ranges::any_of(base.results, by_nvbench);
  const bool across_tools = was_nvbench != std::ranges::any_of(next.results, by_nvbench);
  std::map<std::string, std::array<std::string, 2>> facts;
  std::vector<std::string> notes;
  for (const std::size_t i : {0U, 1U}) {
    const run_context& context = (i == 0 ? base : next).context;
    for (const auto& [name, value] : context.settings) facts[name][i] = value;
    facts["seed"][i] = std::to_string(context.seed);
    facts["toolkit"][i] = context.toolkit;
    facts["CPU"][i] = context.cpu;
    if (!context.devices.empty()) facts["driver"][i] = context.devices.front().driver;
    if (!context.complete) {
      notes.push_back(std::string(i == 0 ? "The base" : "The new") + " run is incomplete.");
    }
  }
  if (across_tools) {  // NVBench's file holds none of the facts.
    notes.push_back(std::string("The methods differ: NVBench measured the ") +
                    (was_nvbench ? "base" : "new run") +
                    ", and gpubench the other. GPU rows are compared on raw events, and the "
                    "intervals allow for the rest.");
    return notes;
  }
  for (const auto& [name, values] : facts) {
    if (values[0] == values[1]) continue;
    notes.push_back("The runs differ in " + name + ": '" + values[0] + "', then '" + values[1] +
                    "'.");
  }
  return notes;
}

}  // namespace

std::size_t change_list::count(outcome kind) const {
  return static_cast<std::size_t>(std::ranges::count(rows, kind, &row_change::kind));
}

change_list compare_rounds(std::span<const run_pair> rounds, const change_rules& rules,
                           double risk_share) {
  const std::vector<history> rows = histories_of(rounds);
  const auto tests = std::ranges::count_if(rows, [](auto& row) { return !row.timed.empty(); });
  threshold_rule rule(rules.threshold_percent / 100,
                      risks{}.divided(static_cast<std::size_t>(tests), risk_share));
  const auto change_of = [&](const history& row) -> row_change {
    // Losing a time in even one round matters more than how the other rounds went.
    if (row.gap && (row.timed.empty() || row.gap->kind <= outcome::skipped)) return *row.gap;
    return row_judge(row.timed, rules).judge(rule);
  };
  return {.rows = mapped(rows, change_of),
          .notes = context_notes(*rounds.back().base, *rounds.back().next),
          .rounds = rounds.size(),
          .threshold_percent = rules.threshold_percent};
}

}  // namespace gpubench::detail::tools
