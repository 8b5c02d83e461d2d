// Runs the gpubench command inside the test, on files in a scratch folder.
#pragma once

#include <cmath>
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

inline report mixed_rows(double factor) {
  report run = three_rows(factor);
  run.results.push_back(untimed_row("copy", {at("N", 1 << 30)}, result_status::failed, "wrong"));
  run.results.push_back(timed_row("hash", {{"T", "I32"}, {"Load", 0.5}}, 1e-3));
  run.results.back().name = "cpu";
  run.results.back().device = host_device_name;
  run.results.back().device_index.reset();
  return run;
}

/// b starts as a ends, though not in floating point, and c overlaps b as a dependent launch does.
inline const std::vector<timeline_entry> two_streams{{"a", 0, 1e-7, 2e-7},
                                                     {"[memcpy]", 1, 0, 1e-6},
                                                     {"b", 0, 3e-7 - 1e-20, 3e-7},
                                                     {"c", 0, 5e-7, 2e-7},
                                                     {"lost", 2, std::nan(""), 1}};

inline std::string line_with(const std::string& text, const std::string& part) {
  const std::size_t found = text.find(part);
  CAPTURE(text, part);
  REQUIRE(found != std::string::npos);
  return text.substr(found, text.find('\n', found) - found);
}

}  // namespace gpubench::testing
