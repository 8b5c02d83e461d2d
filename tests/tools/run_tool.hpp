// Runs the gpubench command inside the test, on files in a scratch folder.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <gpubench/core/error.hpp>

#include "report/sample_report.hpp"
#include "support/process.hpp"
#include "verbs.hpp"

namespace gpubench::testing {

inline finished_process run_tool(const std::vector<std::string>& args) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = detail::tools::run_command(args, {out, err});
  return {.status = status, .out = out.str(), .err = err.str()};
}

/// Skips the test if the program is not installed.
inline finished_process run_or_skip(const std::vector<std::string>& command) {
  if (!on_path(command[0])) SKIP("needs " << command[0]);
  return process(command).wait();
}

inline std::string save(const scratch_folder& folder, const std::string& name, const report& run) {
  return folder.write(name, detail::tools::report_text(run));
}

/// Three rows of a millisecond or so, the last taking `factor` times as long.
inline report three_rows(double factor = 1) {
  report run = report_of({timed_row("copy", {at("N", 1 << 20)}, 1e-3),
                          timed_row("copy", {at("N", 1 << 21)}, 2e-3),
                          timed_row("copy", {at("N", 1 << 22)}, 4e-3 * factor)});
  for (auto& row : run.results) {
    row.metrics = throughput({.read_bytes = 2e9}, row.time.median, 3e12);
    row.gpu.sm_clock_hz = 2e9;
  }
  return run;
}

}  // namespace gpubench::testing
