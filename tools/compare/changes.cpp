#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include <gpubench/core/error.hpp>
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
        row.timed.push_back(pair);
      } else if (const outcome kind = outcome_of_gap(pair); !row.gap || kind < row.gap->kind) {
        row.gap = {pair.before, pair.after, kind};
      }
    }
  }
  return rows;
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

change_list compare_rounds(std::span<const run_pair> rounds, const change_rules& rules,
                           double risk) {
  const std::vector<history> rows = histories_of(rounds);
  const auto tests = std::ranges::count_if(rows, [](auto& row) { return !row.timed.empty(); });
  critical_values bound(risk / std::max(1.0, static_cast<double>(tests)));
  const auto change_of = [&](const history& row) -> row_change {
    // Losing a time in even one round matters more than how the other rounds went.
    if (row.gap && (row.timed.empty() || row.gap->kind <= outcome::skipped)) return *row.gap;
    const time_change time = estimate(row.timed, rules, bound);
    return {row.timed.front().before, row.timed.front().after,
            verdict(time, rules.threshold_percent / 100), time};
  };
  return {.rows = mapped(rows, change_of),
          .notes = context_notes(rounds.back().base->context, rounds.back().next->context),
          .rounds = rounds.size(),
          .threshold_percent = rules.threshold_percent};
}

}  // namespace gpubench::detail::tools
