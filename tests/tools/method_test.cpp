// A change in how gpubench measures is not called a change in what it measured.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tools/compared_runs.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("an older file's cold rows are today's clean ones") {
  report clean = newer_run(20e-6);
  clean.results[0].cache = cache_mode::clean;
  clean.results[0].dirty_share.reset();
  check_both_ways(older_run(20e-6), clean, outcome::same);
  check_both_ways(older_run(19e-6), clean, outcome::slower);
  CHECK_THROWS_WITH(change_of(newer_run(20e-6, 0.5), clean), ContainsSubstring("--allow cache"));
  check_both_ways(older_run(19e-6), newer_run(20e-6, 0), outcome::slower);
  check_both_ways(newer_run(19e-6, 0), newer_run(20e-6, 0.5), outcome::slower);

  const auto dirty = [](double old_us, double new_us, outcome expected) {
    CAPTURE(old_us, new_us);
    return check_both_ways(older_run(old_us * 1e-6), newer_run(new_us * 1e-6, 0.5), expected);
  };
  CHECK_THAT(dirty(18.6, 23.6, outcome::undecided), ContainsSubstring("--cache clean"));
  CHECK_THAT(dirty(1e4, 1e4, outcome::undecided), ContainsSubstring("--cache clean"));
  dirty(10, 13.5, outcome::undecided);
  dirty(10, 14.5, outcome::slower);
  dirty(100, 110, outcome::undecided);
  dirty(100, 114, outcome::slower);
  dirty(1e4, 1.04e4, outcome::slower);
  dirty(20, 19, outcome::faster);
}

TEST_CASE("no other change of method is called a regression, in either order of the files") {
  const auto with = [](report run, void (*change)(result&)) {
    change(run.results[0]);
    return run;
  };
  const auto counted_host = [](result& row) { row.pacing = pacing_mode::ungated; };
  const auto escaped = [](result& row) { row.warnings = {{"escaped-work", ""}}; };
  for (const auto change : {+counted_host, +escaped}) {
    CHECK_THAT(check_both_ways(older_run(23e-6), with(newer_run(4e-3), change), outcome::undecided),
               ContainsSubstring("one version"));
    check_both_ways(older_run(23e-6), with(newer_run(20e-6), change), outcome::faster);
    check_both_ways(with(older_run(23e-6), change), with(newer_run(4e-3), change), outcome::slower);
    check_both_ways(newer_run(23e-6), with(newer_run(4e-3), change), outcome::slower);
  }

  const auto by_events = [](result& row) { row.timer = timer_kind::event; };
  const auto calibrated = [](result& row) {
    row.clocks = {{timer_kind::event, row.time}};
    row.timer = timer_kind::calibrated;
    row.time = timed_row("", {}, row.time.median - 2.2e-6).time;
    for (double& seconds : row.process_medians) seconds -= 2.2e-6;
  };
  const report events = with(older_run(10e-6), by_events);
  check_both_ways(events, with(newer_run(9.3e-6), calibrated), outcome::undecided);
  check_both_ways(events, with(newer_run(8.5e-6), calibrated), outcome::faster);
  check_both_ways(events, with(newer_run(10.5e-6), calibrated), outcome::slower);
  check_both_ways(with(older_run(1e-3), by_events), with(newer_run(1e-3), calibrated),
                  outcome::same);

  const auto contenders = [](report run, const char* sustain) {
    run.context.settings = {{"sustain", sustain}};
    run.results.push_back(named(run.results[0], "second"));
    run.results[1].versus = comparison{};
    return run;
  };
  const auto count = [&](const char* sustain, double new_seconds, outcome kind) {
    return compare_runs(contenders(older_run(1.43e-3), sustain),
                        contenders(newer_run(new_seconds), sustain), {})
        .count(kind);
  };
  CHECK(count("2", 1.62e-3, outcome::undecided) == 2);
  CHECK(count("2", 1.3e-3, outcome::undecided) == 2);
  CHECK(count("2", 3e-3, outcome::slower) == 2);
  CHECK(count("0", 1.62e-3, outcome::slower) == 2);

  const auto sustained = [](result& row) { row.load_seconds = 3; };
  const auto capped = [](result& row) { row.gpu.throttle_reasons = {"power cap"}; };
  const auto at_limit = [&](double seconds) {
    return with(with(newer_run(seconds), sustained), capped);
  };
  CHECK_THAT(check_both_ways(older_run(1.35e-3), at_limit(1.46e-3), outcome::undecided),
             ContainsSubstring("swing"));
  check_both_ways(older_run(1.55e-3), at_limit(1.46e-3), outcome::undecided);
  check_both_ways(older_run(1.35e-3), at_limit(2e-3), outcome::slower);
  check_both_ways(older_run(1.35e-3), with(newer_run(1.46e-3), sustained), outcome::slower);
  check_both_ways(older_run(1.35e-3), with(newer_run(1.46e-3), capped), outcome::slower);
  const auto merely_slow = [](result& row) { row.warnings.push_back({"throttled", ""}); };
  check_both_ways(older_run(1.35e-3), with(at_limit(1.6e-3), merely_slow), outcome::slower);
}
