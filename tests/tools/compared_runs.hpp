// Runs to compare, and a check of their verdict.
#pragma once

#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "compare/changes.hpp"
#include "report/sample_report.hpp"

namespace gpubench::testing {

using detail::tools::change_rules;
using detail::tools::compare_runs;
using detail::tools::outcome;
using detail::tools::row_change;

inline result named(result row, const std::string& name) {
  row.name = name;
  return row;
}

inline row_change change_of(const report& base, const report& next,
                            const change_rules& rules = {}) {
  return compare_runs(base, next, rules).rows.at(0);
}

/// With processes that lie these percentages from its time.
inline result in_processes(double seconds, const std::vector<double>& percents) {
  result row = timed_row("a", {}, seconds);
  for (const double off : percents) row.process_medians.push_back(seconds * (1 + off / 100));
  return row;
}

/// As the first release wrote an H100's cold row.
inline report older_run(double seconds) {
  report run = report_of({in_processes(seconds, {0, 0.1, -0.1, 0, 0.1, -0.1})});
  run.context.devices[0].l2_bytes = 50 << 20;
  run.context.devices[0].peak_bytes_per_second = 3.35e12;
  return run;
}

inline report newer_run(double seconds, double dirty_share = 0) {
  report run = older_run(seconds);
  run.context.devices[0].tick_seconds = 32e-9;
  run.results[0].dirty_share = dirty_share;
  return run;
}

/// Checks the other order of the files too, and returns the advice.
inline std::string check_both_ways(const report& one, const report& other, outcome expected) {
  const row_change forward = change_of(one, other);
  CHECK(forward.kind == expected);
  CHECK(change_of(other, one).kind == (expected == outcome::slower   ? outcome::faster
                                       : expected == outcome::faster ? outcome::slower
                                                                     : expected));
  return forward.time->advice;
}

}  // namespace gpubench::testing
