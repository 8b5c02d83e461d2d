#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/stats/detail/intervals.hpp>
#include <gpubench/stats/detail/tick.hpp>

#include "compare/changes.hpp"
#include "compare/matching.hpp"

namespace gpubench::detail::tools {
namespace {

/// One row through the rounds.
struct history {
  std::vector<row_pair> timed{};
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

void record(history& row, const row_pair& pair) {
  if (is_timed(pair.before) && is_timed(pair.after)) {
    row.timed.push_back(pair);
  } else if (const outcome kind = outcome_of_gap(pair); !row.gap || kind < row.gap->kind) {
    row.gap = {pair.before, pair.after, kind};
  }
}

void check_rules(const change_rules& rules) {
  const std::vector<std::string> known{"cache", "clock", "device"};
  for (const auto& name : rules.allow) {
    if (std::ranges::count(known, name) == 0) {
      throw usage_error(unknown_name("--allow value", name, known));
    }
  }
  const auto check = [](const char* flag, double percent) {
    if (std::isfinite(percent) && percent >= 0) return;
    throw usage_error(std::string(flag) + " must be a percentage of 0 or more");
  };
  check("--threshold", rules.threshold_percent);
  check("--spread", rules.spread_percent.value_or(0));
}

void check_comparable(const row_pair& pair, bool share_clock, const change_rules& rules) {
  const auto refuse = [&](const std::string& what, std::string_view was, std::string_view is) {
    if (std::ranges::count(rules.allow, what) != 0) return;
    throw usage_error(row_label(*pair.after) + ": the base has " + what + " '" + std::string(was) +
                      "' and the new run '" + std::string(is) + "'; pass --allow " + what +
                      " to compare them anyway");
  };
  const result& before = *pair.before;
  const result& after = *pair.after;
  if (before.device != after.device) refuse("device", before.device, after.device);
  if (before.cache != after.cache) refuse("cache", name_of(before.cache), name_of(after.cache));
  if (!share_clock) refuse("clock", name_of(before.timer), name_of(after.timer));
}

/// The spread assumed between a GPU's processes. Where buffers and code land moves the worst of
/// small kernels by 2% and long ones by far less.
double assumed_spread(double seconds) {
  return std::clamp(0.016 * std::sqrt(30e-6 / seconds), 0.004, 0.02);
}

time_change estimate(std::span<const row_pair> pairs, const change_rules& rules,
                     critical_values& bound) {
  const auto timer = common_clock(pairs);
  const auto time_of = [&](const result* row) -> const summary& {
    return *reading_on(*row, timer.value_or(row->timer));
  };
  std::vector<double> before;
  std::vector<double> after;
  for (const auto& pair : pairs) {
    check_comparable(pair, timer.has_value(), rules);
    before.push_back(std::log(time_of(pair.before).median));
    after.push_back(std::log(time_of(pair.after).median));
  }
  const row_pair& first = pairs.front();
  const bool one = pairs.size() == 1;
  const double base_seconds = one ? time_of(first.before).median : std::exp(mean_of(before));
  const double new_seconds = one ? time_of(first.after).median : std::exp(mean_of(after));
  const double shorter = std::min(base_seconds, new_seconds);
  const bool host =
      first.after->device == host_device_name || first.after->timer == timer_kind::host;
  const auto runs = static_cast<double>(std::max<std::size_t>(first.after->batch, 1));
  const double tick = host ? 0 : gpu_tick_seconds / (shorter * runs);
  // The host also suffers from its neighbours.
  const double usual_spread = host ? 0.05 : assumed_spread(shorter);
  const double spread = rules.spread_percent ? *rules.spread_percent / 100 : usual_spread;
  const interval shift =
      one ? single_change(time_of(first.before), time_of(first.after), spread, tick, bound)
          : unpaired_change(before, after, tick, bound);
  return {.base_seconds = base_seconds,
          .new_seconds = new_seconds,
          .change = std::expm1(shift.mean),
          .low = std::expm1(shift.low()),
          .high = std::expm1(shift.high()),
          .timer = timer};
}

/// A time of zero or none at all gives NaN, and so "undecided".
outcome verdict(const time_change& time, double threshold) {
  if (time.low > 0 && time.change >= threshold) return outcome::slower;
  if (time.high < 0 && time.change <= -threshold) return outcome::faster;
  return time.low >= -threshold && time.high <= threshold ? outcome::same : outcome::undecided;
}

change_list judge(const std::vector<history>& rows, const change_rules& rules, double risk) {
  const auto tests = std::ranges::count_if(rows, [](auto& row) { return !row.timed.empty(); });
  critical_values bound(risk / std::max(1.0, static_cast<double>(tests)));
  change_list found{.threshold_percent = rules.threshold_percent};
  found.rows.reserve(rows.size());
  for (const auto& row : rows) {
    // Losing a time in even one round matters more than how the other rounds went.
    if (row.gap && (row.timed.empty() || row.gap->kind <= outcome::skipped)) {
      found.rows.push_back(*row.gap);
      continue;
    }
    const time_change time = estimate(row.timed, rules, bound);
    found.rows.push_back({row.timed.front().before, row.timed.front().after,
                          verdict(time, rules.threshold_percent / 100), time});
  }
  return found;
}

std::vector<std::string> context_notes(const run_context& base, const run_context& next) {
  std::map<std::string, std::array<std::string, 2>> facts;
  std::vector<std::string> notes;
  for (const std::size_t i : {0U, 1U}) {
    const run_context& context = i == 0 ? base : next;
    for (const auto& [name, value] : context.settings) facts[name][i] = value;
    facts["seed"][i] = std::to_string(context.seed);
    facts["toolkit"][i] = context.toolkit;
    facts["CPU"][i] = context.cpu;
    if (!context.devices.empty()) facts["driver"][i] = context.devices.front().driver;
    if (!context.complete) {
      notes.push_back(std::string(i == 0 ? "The base" : "The new") + " run is incomplete.");
    }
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

change_list compare_runs(const report& base, const report& next, const change_rules& rules) {
  check_rules(rules);
  std::vector<history> rows;
  for (const auto& pair : match_rows(base, next)) record(rows.emplace_back(), pair);
  change_list found = judge(rows, rules, whole_risk);
  found.notes = context_notes(base.context, next.context);
  return found;
}

alternation::alternation(change_rules rules, std::size_t most_rounds)
    : rules_(std::move(rules)), most_rounds_(most_rounds) {
  check_rules(rules_);
  if (most_rounds < least_rounds || most_rounds > 1000) {
    throw usage_error("--rounds must be from " + std::to_string(least_rounds) + " to 1000");
  }
}

change_list alternation::run(const std::function<report(side)>& measure) {
  const auto take = [&](side which) {
    report& kept = runs_.emplace_back(measure(which));
    for (auto& row : kept.results) row.samples = std::vector<double>();
    return &kept;
  };
  std::vector<history> rows;
  std::map<std::pair<std::string, std::size_t>, std::size_t> places;  // By key and repeat.
  for (std::size_t round = 1;; ++round) {
    // A B, B A, A B, ...: neither a steady drift nor going first favours a side.
    const bool base_first = round % 2 == 1;
    const report* base = take(base_first ? side::base : side::next);
    const report* next = take(base_first ? side::next : side::base);
    if (!base_first) std::swap(base, next);

    std::unordered_map<std::string, std::size_t> repeats;
    for (const auto& pair : match_rows(*base, *next)) {
      const std::string key = gpu_key(pair.before != nullptr ? *pair.before : *pair.after);
      const auto [place, added] = places.try_emplace({key, repeats[key]++}, rows.size());
      record(added ? rows.emplace_back() : rows[place->second], pair);
    }
    if (round < least_rounds) continue;
    change_list found = judge(rows, rules_, whole_risk * look_share(round, most_rounds_));
    if (round < most_rounds_ && found.count(outcome::undecided) > 0) continue;
    found.rounds = round;
    found.notes = context_notes(base->context, next->context);
    return found;
  }
}

}  // namespace gpubench::detail::tools
