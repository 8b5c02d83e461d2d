// What the tests of the reduce-by-key and run-length examples share.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/running.hpp"

/// Runs an example briefly, and returns its rows, all of which must be verified.
inline std::vector<gpubench::result> verified_rows(const std::string& name,
                                                   std::vector<std::string> flags) {
  auto rows = run_example(name, std::move(flags), 3).results;
  check_all_verified(rows);
  return rows;
}

/// Each planted fault must fail its case and get no time, and the subject without one must pass.
inline void check_faults_are_caught(const std::string& benchmark) {
  for (const std::string fault : {"none", "key", "total", "count", "unwritten"}) {
    INFO(fault);
    const bool sound = fault == "none";
    const auto rows = rows_with_fault("broken_runs", benchmark, fault, sound ? 0 : 1);
    REQUIRE_FALSE(rows.empty());
    CHECK(rows.back().samples.empty() == !sound);
    if (!sound) CHECK_THAT(rows.back().reason, Catch::Matchers::ContainsSubstring("verif"));
  }
}
