#include <algorithm>
#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/stats/detail/intervals.hpp>

#include "ab/alternation.hpp"
#include "report/sample_report.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using namespace gpubench::detail::tools;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;
using detail::critical_values;

namespace {

std::vector<outcome> outcomes(const std::vector<result>& base, const std::vector<result>& next,
                              const change_rules& rules = {}) {
  std::vector<outcome> kinds;
  for (const auto& row : compare_runs(report_of(base), report_of(next), rules).rows) {
    kinds.push_back(row.kind);
  }
  return kinds;
}

result named(result row, const std::string& name) {
  row.name = name;
  return row;
}

/// A GPU whose times move from process to process and from sample to sample, and fall on ticks.
struct simulated_gpu {
  double seconds = 10e-6;
  double between = 0.005;
  double within = 0.003;
  int rows = 1;
  int samples = 12;
  std::mt19937_64 random{1};  // NOLINT(*-random-generator-seed): the rates must repeat.

  report process(double factor = 1) {
    std::normal_distribution<double> normal;
    report run;
    for (int i = 0; i < rows; ++i) {
      result& row = run.results.emplace_back();
      row.axes = {at("N", i)};
      row.timer = timer_kind::trace;
      const double level = seconds * (i == 0 ? factor : 1) * std::exp(between * normal(random));
      for (int k = 0; k < samples; ++k) {
        row.samples.push_back(std::round(level * std::exp(within * normal(random)) / 32e-9) *
                              32e-9);
      }
      row.time = summarize(row.samples);
    }
    return run;
  }
};

/// Shares of the trials, and the mean number of rounds.
struct rates {
  double slower = 0;
  double different = 0;
  double rounds = 0;

  void add(const change_list& changes, int trials) {
    const std::size_t slow = changes.count(outcome::slower);
    slower += (slow > 0 ? 1.0 : 0.0) / trials;
    different += (slow + changes.count(outcome::faster) > 0 ? 1.0 : 0.0) / trials;
    rounds += static_cast<double>(changes.rounds) / trials;
  }
};

rates simulate_compare(simulated_gpu gpu, double factor, int trials,
                       const change_rules& rules = {}) {
  rates found;
  for (int i = 0; i < trials; ++i) {
    const report base = gpu.process();
    found.add(compare_runs(base, gpu.process(factor), rules), trials);
  }
  return found;
}

rates simulate_ab(simulated_gpu gpu, double factor, int trials, const change_rules& rules = {},
                  double drift = 1) {
  rates found;
  for (int i = 0; i < trials; ++i) {
    double heat = 1;
    const auto measure = [&](side which) {
      heat *= drift;
      return gpu.process(heat * (which == side::next ? factor : 1));
    };
    std::deque<report> runs;
    found.add(alternate(measure, rules, 20, runs), trials);
  }
  return found;
}

}  // namespace

TEST_CASE("critical values match the tables") {
  critical_values usual(0.05);
  CHECK_THAT(usual.normal(), WithinRel(1.959964, 1e-6));
  CHECK_THAT(usual.student(2), WithinRel(4.302653, 1e-6));
  CHECK_THAT(usual.student(10), WithinRel(2.228139, 1e-6));
  CHECK_THAT(critical_values(0.001).student(4), WithinRel(8.610302, 1e-6));
  CHECK_THAT(usual.student(1), WithinRel(12.706205, 1e-6));
  CHECK_THAT(usual.student(3), WithinRel(3.182446, 1e-6));
  CHECK_THAT(usual.student(2.5), WithinRel(3.574655, 1e-6));
  CHECK_THAT(usual.student(2000), WithinRel(1.961151, 1e-6));
  CHECK_THAT(critical_values(1e-10).student(2), WithinRel(1e5, 1e-6));
}

TEST_CASE("rows match on benchmark, name and axes, in any order") {
  const result a = timed_row("a", {at("N", 1), at("M", 2)}, 1e-3);
  const result b = timed_row("a", {at("N", 2), at("M", 1)}, 2e-3);
  const result a_again = timed_row("a", {{"M", 2.0}, at("N", 1)}, 1e-3);
  CHECK(outcomes({a, b}, {b, a_again}) == std::vector{outcome::same, outcome::same});
  CHECK(outcomes({a}, {named(a, "x")}) == std::vector{outcome::added, outcome::missing});
}

TEST_CASE("equal rows match in order, and on the same GPU where there is one") {
  const result fast = timed_row("a", {}, 1e-3);
  const result slow = timed_row("a", {}, 2e-3);
  CHECK(outcomes({fast, slow}, {slow, fast}) == std::vector{outcome::slower, outcome::faster});
  result second = slow;
  second.device_index = 1;
  CHECK(outcomes({fast, second}, {second, fast}) == std::vector{outcome::same, outcome::same});
  CHECK(outcomes({slow}, {second}) == std::vector{outcome::same});
}

TEST_CASE("rows that lose or gain their time are listed") {
  const result ok = timed_row("a", {}, 1e-3);
  const result failed = untimed_row("a", {}, result_status::failed, "wrong");
  const result skipped = untimed_row("a", {}, result_status::skipped, "too big");
  CHECK(outcomes({ok}, {failed}) == std::vector{outcome::failed});
  CHECK(outcomes({ok}, {skipped}) == std::vector{outcome::skipped});
  CHECK(outcomes({skipped}, {failed}) == std::vector{outcome::failed});
  CHECK(outcomes({}, {failed}) == std::vector{outcome::failed});
  CHECK(outcomes({failed}, {failed}) == std::vector{outcome::untimed});
  CHECK(outcomes({failed}, {ok}) == std::vector{outcome::added});
  CHECK(outcomes({skipped}, {named(ok, "x")}) == std::vector{outcome::added});
  CHECK(outcomes({skipped}, {}) == std::vector{outcome::missing});
  // A crash leaves one unnamed row for the whole case.
  CHECK(outcomes({named(ok, "x"), named(ok, "y")}, {failed}) ==
        std::vector{outcome::failed, outcome::failed});
}

TEST_CASE("rows are compared on a clock that both hold, and that missed no work") {
  const auto read = [](timer_kind headline, double trace_seconds, double event_seconds) {
    result row = timed_row("a", {}, headline == timer_kind::trace ? trace_seconds : event_seconds);
    row.timer = headline;
    row.clocks = {{timer_kind::trace, timed_row("", {}, trace_seconds).time},
                  {timer_kind::event, timed_row("", {}, event_seconds).time}};
    return row;
  };
  const result traced = read(timer_kind::trace, 10e-6, 13e-6);
  result events_only = timed_row("a", {}, 13e-6);
  events_only.timer = timer_kind::event;
  events_only.clocks.clear();
  const auto time = compare_runs(report_of({traced}), report_of({events_only}), {}).rows[0].time;
  CHECK(time->timer == timer_kind::event);
  CHECK(time->change == 0);
  // The new build hides work from the trace.
  CHECK(outcomes({traced}, {read(timer_kind::event, 10e-6, 160e-6)})[0] == outcome::slower);

  const result trace_only = timed_row("a", {}, 10e-6);
  CHECK_THROWS_WITH(outcomes({trace_only}, {events_only}), ContainsSubstring("--allow clock"));
  CHECK(outcomes({trace_only}, {events_only}, {.allow = {"clock"}})[0] == outcome::slower);
}

TEST_CASE("another cache mode or GPU model is refused unless allowed") {
  const result base = timed_row("a", {}, 1e-3);
  result next = base;
  next.cache = cache_mode::warm;
  next.device = "Other GPU";
  CHECK_THROWS_WITH(outcomes({base}, {next}),
                    ContainsSubstring("'Other GPU'; pass --allow device"));
  CHECK_THROWS_WITH(outcomes({base}, {next}, {.allow = {"device"}}), ContainsSubstring("'warm'"));
  CHECK(outcomes({base}, {next}, {.allow = {"device", "cache"}})[0] == outcome::same);
}

TEST_CASE("a verdict needs a change that is both real and large enough") {
  const auto verdict = [](double seconds, double factor, const change_rules& rules = {}) {
    return outcomes({timed_row("a", {}, seconds)}, {timed_row("a", {}, seconds * factor)},
                    rules)[0];
  };
  CHECK(verdict(1e-3, 1.03) == outcome::slower);
  CHECK(verdict(1e-3, 0.97) == outcome::faster);
  CHECK(verdict(1e-3, 1.03, {.threshold_percent = 5}) == outcome::same);
  CHECK(verdict(1e-5, 1.03) == outcome::undecided);
  CHECK(verdict(1e-5, 1.03, {.spread_percent = 0.3}) == outcome::slower);
  CHECK(verdict(0, 1) == outcome::undecided);
  result once = timed_row("a", {}, 1);
  once.time = summarize(std::vector{1.0});
  CHECK(outcomes({timed_row("a", {}, 0.5)}, {once})[0] == outcome::undecided);
}

TEST_CASE("compare calls identical code different in under 5% of comparisons, at any row count") {
  for (const auto& [rows, trials] : {std::pair{1, 2000}, {12, 500}, {100, 100}}) {
    CAPTURE(rows);
    // Every row is as bad as the worst that was measured.
    const rates worst = simulate_compare({.between = 0.02, .rows = rows}, 1, trials);
    CHECK(worst.slower < 0.04);
    CHECK(worst.different <= 0.05);
  }
  for (const int samples : {3, 6, 30}) {
    CAPTURE(samples);
    CHECK(simulate_compare({.within = 0.2, .rows = 12, .samples = samples}, 1, 200).different <
          0.05);
  }
}

TEST_CASE("compare finds 16% on a small kernel and 3% on a long one, among 12 rows") {
  CHECK(simulate_compare({.between = 0.02, .rows = 12}, 1.16, 200).slower >= 0.95);
  CHECK(simulate_compare({.seconds = 1e-3, .between = 0.002, .rows = 12}, 1.03, 200).slower >=
        0.95);
}

TEST_CASE("ab finds 3% on a 10 us kernel, passes identical builds, and stops early") {
  for (const double between : {0.0, 0.003, 0.005}) {
    CAPTURE(between);
    const rates planted = simulate_ab({.between = between}, 1.03, 400);
    const rates identical = simulate_ab({.between = between}, 1, 400);
    CHECK(planted.slower >= 0.99);
    CHECK(identical.different <= 0.01);
    CHECK((planted.rounds + identical.rounds) / 2 < 4.2);
  }
}

TEST_CASE("ab keeps its error rate through repeated looks, many rows, noise and drift") {
  const change_rules any_change{.threshold_percent = 0};
  CHECK(simulate_ab({.between = 0.02, .samples = 1}, 1, 400, any_change).different <= 0.05);
  CHECK(simulate_ab({.between = 0.05, .rows = 6, .samples = 1}, 1, 100).different <= 0.05);
  CHECK(simulate_ab({.samples = 1}, 1, 100, any_change, 1.01).different <= 0.05);
}

TEST_CASE("ab balances the order, and reports a row that failed in any round") {
  std::string order;
  const auto measure = [&](side which) {
    order += which == side::base ? 'A' : 'B';
    return report_of({order.size() == 3 ? untimed_row("a", {}, result_status::failed, "once")
                                        : timed_row("a", {}, 1e-3)});
  };
  std::deque<report> runs;
  const change_list changes = alternate(measure, {}, 20, runs);
  CHECK(order == "ABBAAB");
  REQUIRE(changes.rows.size() == 1);
  CHECK(changes.rows[0].kind == outcome::failed);
  CHECK(changes.rows[0].after->reason == "once");
}
