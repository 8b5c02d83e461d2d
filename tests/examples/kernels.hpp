// What the tests of the histogram and multimap examples share.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "examples/running.hpp"
#include "support/lines.hpp"

/// Runs an example briefly, and checks that it ends with `status`.
inline std::vector<gpubench::result> rows_of(const std::string& name,
                                             std::vector<std::string> flags, int status = 0) {
  return run_example(name, std::move(flags), 2, status).results;
}

inline void check_verified(const std::vector<gpubench::result>& rows, std::size_t count) {
  CHECK(rows.size() == count);
  check_all_verified(rows);
}

/// Each planted fault must fail its case and get no time, and the subject without one must pass.
inline void check_broken_kernels_fail(const std::string& benchmark) {
  const auto rows = run_fixture("broken_kernels", {"-b", benchmark, "--samples", "2"}, 1).results;
  REQUIRE(rows.size() == 4);
  check_verified({rows[0]}, 1);
  for (const auto& row : {rows[1], rows[2], rows[3]}) check_failed(row, "wrong output");

  const auto output_with = [&](const std::string& fault) {
    return run_program(program("broken_kernels"),
                       {"-b", benchmark, "-a", "Fault=" + fault, "--samples", "2"})
        .out;
  };
  CHECK(prints_a_time(output_with("none")));
  CHECK_FALSE(prints_a_time(output_with("lost")));
}
